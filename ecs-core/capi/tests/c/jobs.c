#include <pthread.h>

#include "check.h"

static AshlarStatus append_digit(void *digit, const AshlarBatch *batch) {
  int32_t *scores = batch->columns[0];
  for (size_t row = 0; row < batch->count; row++) scores[row] = scores[row] * 10 + *(int32_t *)digit;
  return ASHLAR_OK;
}

static AshlarStatus schedule_digit(AshlarWorld *world, int32_t digit, const AshlarJob *after, AshlarJob **out) {
  const AshlarAccess column = ASHLAR_WRITES(SCORE);
  AshlarQuery *query = query_of(world, SCORE, 0);
  ASHLAR_DESC(AshlarJobDesc, job);
  job.name = "Digit", job.run = append_digit, job.flags = ASHLAR_PARALLEL;
  job.data = &digit, job.data_size = sizeof digit;
  job.query = query, job.columns = &column, job.column_count = 1;
  job.after = &after, job.after_count = after != NULL;
  AshlarStatus status = ashlar_job_schedule(world, &job, out);
  OK(ashlar_query_destroy(query));
  return status;
}

static void a_second_writer_is_refused_unless_it_follows_the_first(AshlarWorld *world) {
  static AshlarEntity entities[1000];
  AshlarJob *first, *second;
  bool is_finished;
  OK(ashlar_create_entities(world, &SCORE, 1, COUNT(entities), entities));
  OK(schedule_digit(world, 1, NULL, &first));
  REFUSED(ASHLAR_CONFLICT, "test::Score", schedule_digit(world, 9, NULL, NULL));
  OK(schedule_digit(world, 2, first, &second));
  OK(ashlar_job_complete(second));
  OK(ashlar_job_is_finished(first, &is_finished));
  CHECK(is_finished);
  for (size_t n = 0; n < COUNT(entities); n++) CHECK(score_of(world, entities[n]) == 12);
  OK(ashlar_job_destroy(first));
  OK(ashlar_job_destroy(second));
}

static AshlarStatus bank_the_score(void *data, const AshlarBatch *batch) {
  const AshlarEntity entity = *(AshlarEntity *)data, none = {0, 0};
  AshlarLookups *lookups = batch->lookups;
  int32_t score;
  const void *items;
  size_t count;
  bool is_lit;
  OK(ashlar_lookup_get(lookups, entity, SCORE, &score, 4));
  OK(ashlar_lookup_set(lookups, entity, ITEM, &score, 4));
  OK(ashlar_lookup_append(lookups, entity, ITEM, &score, 4));
  OK(ashlar_lookup_view(lookups, entity, ITEM, &items, &count));
  CHECK(count == 2 && ((const int32_t *)items)[1] == 8);
  OK(ashlar_lookup_is_enabled(lookups, entity, LIT, &is_lit));
  OK(ashlar_lookup_set_enabled(lookups, entity, LIT, !is_lit));

  REFUSED(ASHLAR_MISSING_COMPONENT, "test::Score", ashlar_lookup_get(lookups, none, SCORE, &score, 4));
  CHECK(ashlar_lookup_set(lookups, entity, SCORE, &score, 4) != ASHLAR_OK);
  CHECK(ashlar_lookup_view(lookups, entity, UNIT, &items, &count) != ASHLAR_OK);
  return ASHLAR_OK;
}

static void a_job_reaches_by_entity_only_what_it_declared(AshlarWorld *world) {
  const AshlarType *types[] = {SCORE, ITEM, LIT, UNIT};
  const AshlarAccess lookups[] = {ASHLAR_READS(SCORE), ASHLAR_WRITES(ITEM), ASHLAR_WRITES(LIT)};
  AshlarEntity entity;
  OK(ashlar_create_entities(world, types, COUNT(types), 1, &entity));
  OK(ashlar_set(world, entity, SCORE, &(int32_t){8}, 4));
  ASHLAR_DESC(AshlarJobDesc, job);
  job.run = bank_the_score, job.data = &entity, job.data_size = sizeof entity;
  job.lookups = lookups, job.lookup_count = COUNT(lookups);
  OK(ashlar_job_schedule(world, &job, NULL));
  CHECK(count_of(world, LIT, 0) == 0);
  job.flags = ASHLAR_PARALLEL;
  REFUSED(ASHLAR_INVALID_ARGUMENT, "parallel", ashlar_job_schedule(world, &job, NULL));
}

static AshlarStatus spawn_numbered(void *fails_at, const AshlarBatch *batch) {
  for (size_t item = batch->first_item; item < batch->first_item + batch->count; item++) {
    Unit unit = {false, (int32_t)item, {0, 0}, {0, 0}};
    if (item == *(size_t *)fails_at) return ashlar_fail("out of luck");
    OK(ashlar_commands_create_entity(batch->commands, &unit.target));
    OK(ashlar_commands_add(batch->commands, unit.target, UNIT, &unit, sizeof unit));
  }
  return ASHLAR_OK;
}

static AshlarCommands *spawn_in_parallel(AshlarWorld *world, size_t fails_at) {
  ASHLAR_DESC(AshlarJobDesc, job);
  job.run = spawn_numbered, job.data = &fails_at, job.data_size = sizeof fails_at;
  job.item_count = 100, job.batch_size = 7, job.flags = ASHLAR_PARALLEL;
  OK(ashlar_commands_create(&job.commands));
  OK(ashlar_job_schedule(world, &job, NULL));
  return job.commands;
}

static AshlarStatus expect_numbered(void *next, const AshlarBatch *batch) {
  const Unit *units = batch->columns[0];
  for (size_t row = 0; row < batch->count; row++) {
    CHECK(units[row].health == (*(int32_t *)next)++ && same(units[row].target, batch->entities[row]));
  }
  return ASHLAR_OK;
}

static void commands_of_a_parallel_job_play_in_the_order_of_its_items(AshlarWorld *world) {
  const AshlarAccess column = ASHLAR_READS(UNIT);
  AshlarQuery *units = query_of(world, UNIT, 0);
  AshlarCommands *commands = spawn_in_parallel(world, SIZE_MAX);
  int32_t next = 0;
  OK(ashlar_world_complete_jobs(world));
  OK(ashlar_commands_play(commands, world));
  OK(ashlar_query_for_each(units, world, &column, 1, expect_numbered, &next));
  CHECK(next == 100);
  OK(ashlar_commands_destroy(commands));
  OK(ashlar_query_destroy(units));
}

static void a_job_that_fails_is_reported_once_and_its_commands_are_discarded(AshlarWorld *world) {
  AshlarCommands *commands = spawn_in_parallel(world, 50);
  REFUSED(ASHLAR_FAILED, "out of luck", ashlar_world_complete_jobs(world));
  OK(ashlar_world_complete_jobs(world));
  CHECK(ashlar_commands_play(commands, world) == ASHLAR_FAILED && count_of(world, UNIT, 0) == 0);
  OK(ashlar_commands_destroy(commands));
}

static void an_owner_records_each_kind_of_command(AshlarWorld *world) {
  AshlarEntity original = create(world, SCORE), clone;
  AshlarCommands *commands;
  OK(ashlar_commands_create(&commands));
  OK(ashlar_commands_instantiate(commands, original, &clone));
  OK(ashlar_commands_add(commands, clone, LIT, NULL, 0));
  OK(ashlar_commands_set_enabled(commands, clone, LIT, false));
  OK(ashlar_commands_remove(commands, clone, SCORE));
  OK(ashlar_commands_destroy_entity(commands, original));
  CHECK(has(world, original, SCORE));
  OK(ashlar_commands_play(commands, world));
  CHECK(count_of(world, SCORE, 0) == 0 && count_of(world, LIT, 0) == 0);
  CHECK(count_of(world, LIT, ASHLAR_IGNORE_ENABLE_BITS) == 1);
  CHECK(ashlar_commands_play(commands, world) != ASHLAR_OK);
  OK(ashlar_commands_destroy(commands));
}

static AshlarStatus digit_system(void *digit, AshlarWorld *world) {
  return digit ? schedule_digit(world, *(char *)digit - '0', NULL, NULL) : ashlar_fail("no digit");
}

static void add_digit_system(AshlarWorld *world, char *digit, AshlarGroup group, uint32_t interval) {
  ASHLAR_DESC(AshlarSystemDesc, system);
  system.name = digit ? digit : "Broken", system.update = digit_system, system.user = digit;
  system.group = group, system.interval = interval;
  OK(ashlar_system_add(world, &system));
}

static void systems_run_by_group_and_interval_and_past_one_that_fails(AshlarWorld *world) {
  AshlarEntity entity = create(world, SCORE);
  add_digit_system(world, "4", ASHLAR_PRESENTATION, 0);
  add_digit_system(world, "3", ASHLAR_SIMULATION, 2);
  add_digit_system(world, "2", ASHLAR_FIXED_STEP, 0);
  add_digit_system(world, "1", ASHLAR_INITIALIZATION, 0);
  OK(ashlar_world_update(world, 0.001f));
  CHECK(score_of(world, entity) == 1234);
  add_digit_system(world, NULL, ASHLAR_INITIALIZATION, 0);
  REFUSED(ASHLAR_FAILED, "no digit", ashlar_world_update(world, 0.001f));
  CHECK(score_of(world, entity) == 123414);
}

static void run_all(AshlarScheduler *scheduler) {
  void (*const tests[])(AshlarWorld *) = {
      a_second_writer_is_refused_unless_it_follows_the_first,
      a_job_reaches_by_entity_only_what_it_declared,
      commands_of_a_parallel_job_play_in_the_order_of_its_items,
      a_job_that_fails_is_reported_once_and_its_commands_are_discarded,
      an_owner_records_each_kind_of_command,
      systems_run_by_group_and_interval_and_past_one_that_fails,
  };
  for (size_t n = 0; n < COUNT(tests); n++) {
    AshlarWorld *world = new_world(scheduler);
    tests[n](world);
    OK(ashlar_world_destroy(world));
  }
  OK(ashlar_scheduler_destroy(scheduler));
}

/* A host's pool, with a thread for each task. */
static struct {
  pthread_mutex_t lock;
  pthread_t threads[1000];
  size_t started;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void *run_task(void *task) {
  OK(ashlar_task_run(task));
  return NULL;
}

static void spawn(void *user, AshlarTask *task) {
  (void)user;
  pthread_mutex_lock(&pool.lock);
  CHECK(pool.started < COUNT(pool.threads));
  CHECK(pthread_create(&pool.threads[pool.started++], NULL, run_task, task) == 0);
  pthread_mutex_unlock(&pool.lock);
}

int main(void) {
  AshlarScheduler *scheduler;
  int releases = 0;
  run_all(NULL);

  OK(ashlar_scheduler_create_chaos(7, &scheduler));
  run_all(scheduler);

  ASHLAR_DESC(AshlarSchedulerDesc, desc);
  desc.threads = 3;
  OK(ashlar_scheduler_create(&desc, &scheduler));
  run_all(scheduler);

  desc.spawn = spawn, desc.user = &releases, desc.release = count_call;
  OK(ashlar_scheduler_create(&desc, &scheduler));
  run_all(scheduler);
  CHECK(releases == 1 && pool.started > 0);
  for (size_t n = 0; n < pool.started; n++) pthread_join(pool.threads[n], NULL);
}
