/* The C half of `iteration.rs`: a mod that does the work of the system `Move` in its place. */

#define ASHLAR_MOD
#include "ashlar.h"

typedef struct { float x, y, z; } Vector;

static const AshlarApi *api;
static const AshlarType *position, *velocity;
static AshlarQuery *movers;

static inline void add(Vector *restrict positions, const Vector *restrict velocities, size_t count) {
  for (size_t row = 0; row < count; row++) {
    positions[row].x += velocities[row].x;
    positions[row].y += velocities[row].y;
    positions[row].z += velocities[row].z;
  }
}

static AshlarStatus move(void *user, const AshlarBatch *batch) {
  add(batch->columns[0], batch->columns[1], batch->count);
  return ASHLAR_OK;
}

static AshlarStatus update(void *user, AshlarWorld *world) {
  const AshlarAccess columns[] = {ASHLAR_WRITES(position), ASHLAR_READS(velocity)};
  AshlarStatus status = ASHLAR_OK;
  for (int pass = 0; pass < PASSES && status == ASHLAR_OK; pass++) {
    status = api->query_for_each(movers, world, columns, 2, move, NULL);
  }
  return status;
}

uint32_t ashlar_mod_api_version(void) { return ASHLAR_API_VERSION; }

const char *ashlar_mod_name(void) { return "c"; }

AshlarStatus ashlar_mod_init(const AshlarApi *table, AshlarWorld *world) {
  ASHLAR_DESC(AshlarHookDesc, hook);
  hook.system = "Move";
  hook.update = update;
  api = table;
  return api->type_find(world, "Position", &position) || api->type_find(world, "Velocity", &velocity) ||
         api->hook_system_query(world, "Move", "movers", &movers) || api->hook_add(world, &hook);
}
