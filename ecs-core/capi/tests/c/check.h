/* What the C tests share. */

#include <stdio.h>
#include <stdlib.h>

#include "ashlar.h"

#define CHECK(holds) check(holds, #holds, __LINE__)
#define OK(call) CHECK((call) == ASHLAR_OK)
#define REFUSED(status, words, call) CHECK((call) == (status) && strstr(ashlar_last_error(), words))
#define COUNT(array) (sizeof(array) / sizeof(array)[0])

static inline void check(bool holds, const char *what, int line) {
  if (holds) return;
  fprintf(stderr, "line %d: %s\nthe last error: %s\n", line, what, ashlar_last_error());
  _Exit(EXIT_FAILURE);
}

/* It has padding, and a field that can be invalid. */
typedef struct {
  bool is_boss;
  int32_t health;
  AshlarEntity target;
  uint16_t ammo[2];
} Unit;

/* A type serves in every world. */
static const AshlarType *UNIT, *SCORE, *ITEM, *LIT;

static inline const AshlarType *describe(AshlarWorld *world, const char *name, const AshlarField *fields,
                                         size_t field_count, size_t size, uint32_t flags) {
  const AshlarType *type;
  ASHLAR_DESC(AshlarTypeDesc, desc);
  desc.name = name;
  desc.size = size;
  desc.align = size ? 4 : 0;
  desc.fields = fields;
  desc.field_count = field_count;
  desc.flags = flags;
  desc.internal_capacity = flags & ASHLAR_BUFFER ? 2 : 0;
  OK(ashlar_type_register(world, &desc, &type));
  return type;
}

static inline AshlarWorld *new_world(const AshlarScheduler *scheduler) {
  const AshlarField number = {sizeof number, "value", ASHLAR_SIGNED, 0, 4, 0};
  const AshlarField unit[] = {
      ASHLAR_FIELD(Unit, is_boss, ASHLAR_BOOL),
      ASHLAR_FIELD(Unit, health, ASHLAR_SIGNED),
      ASHLAR_FIELD(Unit, target, ASHLAR_ENTITY),
      ASHLAR_ARRAY_FIELD(Unit, ammo, ASHLAR_UNSIGNED),
  };
  AshlarWorld *world;
  OK(ashlar_world_create(scheduler, &world));
  UNIT = describe(world, "test::Unit", unit, COUNT(unit), sizeof(Unit), 0);
  SCORE = describe(world, "test::Score", &number, 1, 4, 0);
  ITEM = describe(world, "test::Item", &number, 1, 4, ASHLAR_BUFFER);
  LIT = describe(world, "test::Lit", NULL, 0, 0, ASHLAR_ENABLEABLE);
  return world;
}

static inline AshlarEntity create(AshlarWorld *world, const AshlarType *type) {
  AshlarEntity entity;
  OK(ashlar_create_entities(world, &type, 1, 1, &entity));
  return entity;
}

static inline AshlarQuery *query_of(AshlarWorld *world, const AshlarType *type, uint32_t flags) {
  AshlarQuery *query;
  ASHLAR_DESC(AshlarQueryDesc, desc);
  desc.all = &type;
  desc.all_count = 1;
  desc.flags = flags;
  OK(ashlar_query_create(world, &desc, &query));
  return query;
}

static inline size_t count_of(AshlarWorld *world, const AshlarType *type, uint32_t flags) {
  AshlarQuery *query = query_of(world, type, flags);
  size_t count;
  OK(ashlar_query_count(query, world, &count));
  OK(ashlar_query_destroy(query));
  return count;
}

static inline int32_t score_of(AshlarWorld *world, AshlarEntity entity) {
  int32_t score;
  OK(ashlar_get(world, entity, SCORE, &score, sizeof score));
  return score;
}

static inline bool has(AshlarWorld *world, AshlarEntity entity, const AshlarType *type) {
  bool answer;
  OK(ashlar_has(world, entity, type, &answer));
  return answer;
}

static inline uint64_t hash_of(AshlarWorld *world) {
  uint64_t high, low;
  OK(ashlar_world_state_hash(world, &high, &low));
  return high ^ low;
}

static inline bool same(AshlarEntity a, AshlarEntity b) { return a.index == b.index && a.version == b.version; }

static inline void count_call(void *calls) { ++*(int *)calls; }
