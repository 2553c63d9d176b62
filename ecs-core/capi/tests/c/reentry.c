#include "check.h"

/* With no scheduler a job runs inside the call that waits for it, and so ends these during that call. */
static AshlarJob *job;
static AshlarQuery *query;
static AshlarCommands *commands;
static AshlarSnapshot *snapshot;

/* Spoils the memory that was just freed, so that a later use shows without a sanitizer. */
static void spoil_freed_memory(void) {
  static void *blocks[16 * 128];
  for (size_t n = 0; n < COUNT(blocks); n++) {
    const size_t size = 8 + n % 128 * 8;
    CHECK((blocks[n] = malloc(size)) != NULL);
    memset(blocks[n], 0xa5, size);
  }
  for (size_t n = 0; n < COUNT(blocks); n++) free(blocks[n]);
}

static AshlarStatus end_the_handles(void *user, const AshlarBatch *batch) {
  (void)user, (void)batch;
  OK(ashlar_job_destroy(job) | ashlar_query_destroy(query));
  OK(ashlar_commands_destroy(commands) | ashlar_snapshot_destroy(snapshot));
  job = NULL, query = NULL, commands = NULL, snapshot = NULL;
  spoil_freed_memory();
  return ASHLAR_OK;
}

static void schedule_their_end(AshlarWorld *world) {
  const AshlarAccess lit = ASHLAR_WRITES(LIT);
  ASHLAR_DESC(AshlarJobDesc, desc);
  desc.run = end_the_handles, desc.lookups = &lit, desc.lookup_count = 1;
  OK(ashlar_job_schedule(world, &desc, &job));
}

static AshlarStatus idle(void *user, const AshlarBatch *batch) { return user && batch ? ASHLAR_OK : ASHLAR_FAILED; }

static void a_result_may_share_its_place_with_another_argument(AshlarWorld *world) {
  size_t either;
  OK(ashlar_type_layout(SCORE, &either, &either));
  CHECK(either == 4);

  AshlarJob *first, *last;
  ASHLAR_DESC(AshlarJobDesc, desc);
  desc.run = idle;
  OK(ashlar_job_schedule(world, &desc, &first));
  last = first;
  desc.after = (const AshlarJob *const *)&last, desc.after_count = 1;
  OK(ashlar_job_schedule(world, &desc, &last));
  CHECK(last != first);
  OK(ashlar_job_complete(last));
  OK(ashlar_job_destroy(first) | ashlar_job_destroy(last));
}

int main(void) {
  AshlarWorld *world = new_world(NULL);
  const AshlarEntity lamp = create(world, LIT);
  size_t count;

  schedule_their_end(world);
  OK(ashlar_job_complete(job));
  CHECK(job == NULL);

  query = query_of(world, LIT, 0);
  schedule_their_end(world);
  OK(ashlar_query_count(query, world, &count));
  CHECK(query == NULL && count == 1);

  OK(ashlar_snapshot_create(world, &snapshot));
  OK(ashlar_destroy_entity(world, lamp));
  schedule_their_end(world);
  OK(ashlar_snapshot_restore(snapshot, world));
  CHECK(snapshot == NULL && has(world, lamp, LIT));

  OK(ashlar_commands_create(&commands));
  OK(ashlar_commands_destroy_entity(commands, lamp));
  schedule_their_end(world);
  OK(ashlar_commands_play(commands, world));
  CHECK(commands == NULL && !has(world, lamp, NULL));

  a_result_may_share_its_place_with_another_argument(world);
  OK(ashlar_world_destroy(world));
}
