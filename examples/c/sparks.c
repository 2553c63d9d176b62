/* A fountain of sparks: two systems, a parallel job, a prefab, deferred commands and a rollback.
 * It is C99, and also C++. */

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "ashlar.h"

/* Hands a failure to the caller. Its message stays for `ashlar_last_error`. */
#define TRY(call)                            \
  do {                                       \
    AshlarStatus status_ = (call);           \
    if (status_ != ASHLAR_OK) return status_; \
  } while (0)

enum { SPARKS_A_FRAME = 50 };
static const float SECONDS_A_FRAME = 1.0f / 60, GRAVITY = 9.81f;

typedef struct { float x, y; } Position;
typedef struct { float x, y; } Velocity;

typedef struct {
  const AshlarType *position, *velocity;
  AshlarQuery *sparks;
  AshlarEntity prefab;
} Fountain;

static AshlarStatus register_pair(AshlarWorld *world, const char *name, const AshlarType **out) {
  const AshlarField fields[] = {
      ASHLAR_FIELD(Position, x, ASHLAR_FLOAT),
      ASHLAR_FIELD(Position, y, ASHLAR_FLOAT),
  };
  ASHLAR_DESC(AshlarTypeDesc, type);
  type.name = name;
  type.size = sizeof(Position);
  type.align = sizeof(float);
  type.fields = fields;
  type.field_count = 2;
  return ashlar_type_register(world, &type, out);
}

/* A system that changes the world directly. */
static AshlarStatus spray(void *user, AshlarWorld *world) {
  const Fountain *fountain = (const Fountain *)user;
  AshlarEntity sparks[SPARKS_A_FRAME];
  uint64_t frame;
  TRY(ashlar_world_clock(world, &frame, NULL, NULL));
  TRY(ashlar_instantiate(world, fountain->prefab, SPARKS_A_FRAME, sparks));
  for (int n = 0; n < SPARKS_A_FRAME; n++) {
    Velocity thrown = {(float)n / SPARKS_A_FRAME - 0.5f, 3 + (float)((frame + n) % 7) / 2};
    TRY(ashlar_set(world, sparks[n], fountain->velocity, &thrown, sizeof thrown));
  }
  return ASHLAR_OK;
}

/* A job's code. It runs on any thread, a chunk at a time. */
static AshlarStatus fly(void *data, const AshlarBatch *batch) {
  const float seconds = *(const float *)data;
  Position *position = (Position *)batch->columns[0];
  Velocity *velocity = (Velocity *)batch->columns[1];
  for (size_t row = 0; row < batch->count; row++) {
    velocity[row].y -= GRAVITY * seconds;
    position[row].x += velocity[row].x * seconds;
    position[row].y += velocity[row].y * seconds;
    if (position[row].y < 0) {
      TRY(ashlar_commands_destroy_entity(batch->commands, batch->entities[row]));
    }
  }
  return ASHLAR_OK;
}

/* A system that only schedules. The job's commands play at the end of the frame. */
static AshlarStatus schedule_flight(void *user, AshlarWorld *world) {
  const Fountain *fountain = (const Fountain *)user;
  const AshlarAccess columns[] = {ASHLAR_WRITES(fountain->position), ASHLAR_WRITES(fountain->velocity)};
  float seconds;
  TRY(ashlar_world_clock(world, NULL, NULL, &seconds));

  ASHLAR_DESC(AshlarJobDesc, job);
  job.name = "Fly";
  job.run = fly;
  job.data = &seconds;
  job.data_size = sizeof seconds;
  job.query = fountain->sparks;
  job.columns = columns;
  job.column_count = 2;
  job.flags = ASHLAR_PARALLEL;
  TRY(ashlar_commands_create_deferred(world, &job.commands));
  AshlarStatus status = ashlar_job_schedule(world, &job, NULL);
  ashlar_commands_destroy(job.commands);
  return status;
}

static AshlarStatus add_system(AshlarWorld *world, const char *name, AshlarUpdateFn update, void *user) {
  ASHLAR_DESC(AshlarSystemDesc, system);
  system.name = name;
  system.update = update;
  system.user = user;
  system.flags = ASHLAR_STATELESS; /* The updates only read what `user` leads to. */
  return ashlar_system_add(world, &system);
}

static AshlarStatus build(AshlarWorld *world, Fountain *fountain) {
  const AshlarType *prefab_tag;
  TRY(register_pair(world, "fountain::Position", &fountain->position));
  TRY(register_pair(world, "fountain::Velocity", &fountain->velocity));
  TRY(ashlar_type_find(world, "ashlar::Prefab", &prefab_tag));
  const AshlarType *types[] = {fountain->position, fountain->velocity, prefab_tag};
  TRY(ashlar_create_entities(world, types, 3, 1, &fountain->prefab));

  ASHLAR_DESC(AshlarQueryDesc, query);
  query.all = types;
  query.all_count = 2;
  TRY(ashlar_query_create(world, &query, &fountain->sparks));

  TRY(add_system(world, "Spray", spray, fountain));
  return add_system(world, "Flight", schedule_flight, fountain);
}

static AshlarStatus play(AshlarWorld *world, int frames, uint64_t *hash) {
  while (frames-- > 0) TRY(ashlar_world_update(world, SECONDS_A_FRAME));
  return ashlar_world_state_hash(world, NULL, hash);
}

/* Plays the same second twice, and gives the hash that it ends with. */
static AshlarStatus run(size_t threads, uint64_t *hash) {
  AshlarScheduler *scheduler;
  AshlarWorld *world;
  AshlarSnapshot *snapshot;
  Fountain fountain;
  uint64_t replayed;
  size_t sparks;

  ASHLAR_DESC(AshlarSchedulerDesc, pool);
  pool.threads = threads;
  TRY(ashlar_scheduler_create(&pool, &scheduler));
  TRY(ashlar_world_create(scheduler, &world));
  TRY(build(world, &fountain));

  TRY(play(world, 60, hash));
  TRY(ashlar_snapshot_create(world, &snapshot));
  TRY(play(world, 60, hash));
  TRY(ashlar_snapshot_restore(snapshot, world));
  TRY(play(world, 60, &replayed));
  if (replayed != *hash) return ashlar_fail("the replay ended differently");

  TRY(ashlar_query_count(fountain.sparks, world, &sparks));
  printf("%zu workers: %zu sparks in the air, hash %016" PRIx64 "\n", threads, sparks, *hash);
  if (sparks == 0 || sparks == 120 * SPARKS_A_FRAME) return ashlar_fail("sparks should rise and land");

  TRY(ashlar_snapshot_destroy(snapshot));
  TRY(ashlar_query_destroy(fountain.sparks));
  TRY(ashlar_world_destroy(world));
  return ashlar_scheduler_destroy(scheduler);
}

int main(void) {
  uint64_t alone, with_workers;
  if (run(0, &alone) != ASHLAR_OK || run(3, &with_workers) != ASHLAR_OK) {
    fprintf(stderr, "error: %s\n", ashlar_last_error());
    return EXIT_FAILURE;
  }
  return alone == with_workers ? EXIT_SUCCESS : EXIT_FAILURE;
}
