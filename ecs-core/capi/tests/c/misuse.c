#include "check.h"

#define INVALID(words, call) REFUSED(ASHLAR_INVALID_ARGUMENT, words, call)

static AshlarEntity entity;

static void bad_arguments(AshlarWorld *world) {
  const AshlarEntity dead = {entity.index, entity.version + 1}, far = {UINT32_MAX, UINT32_MAX};
  const AshlarType *type, *with_null[] = {SCORE, NULL};
  int32_t score;
  size_t offset;
  INVALID("`world` is null", ashlar_destroy_entity(NULL, entity));
  INVALID("`type` is null", ashlar_create_entities(world, with_null, 2, 1, NULL));
  INVALID("is null", ashlar_get(world, entity, UNIT, NULL, sizeof(Unit)));
  INVALID("test::Unit", ashlar_get(world, entity, UNIT, &score, 4));
  INVALID("test::Item", ashlar_add(world, entity, ITEM, &score, 3));
  INVALID("UTF-8", ashlar_type_find(world, "\xff", &type));
  INVALID("i32", ashlar_type_field_offset(UNIT, "health", ASHLAR_FLOAT, 4, &offset));
  INVALID("test::Unit", ashlar_set_enabled(world, entity, UNIT, false));
  INVALID("", ashlar_world_update(world, -1));
  REFUSED(ASHLAR_NOT_FOUND, "test::Unit", ashlar_type_find(world, "test::Unti", &type));
  REFUSED(ASHLAR_DEAD_ENTITY, "", ashlar_get(world, dead, SCORE, &score, 4));
  REFUSED(ASHLAR_DEAD_ENTITY, "", ashlar_add(world, far, SCORE, NULL, 0));
  REFUSED(ASHLAR_MISSING_COMPONENT, "test::Score", ashlar_get(world, entity, SCORE, &score, 4));
  REFUSED(ASHLAR_REFUSED, "", ashlar_create_entities(world, &SCORE, 1, SIZE_MAX, NULL));
  REFUSED(ASHLAR_REFUSED, "", ashlar_instantiate(world, entity, SIZE_MAX, NULL));
  OK(ashlar_world_destroy(NULL) | ashlar_query_destroy(NULL) | ashlar_commands_destroy(NULL));
}

static void bad_descriptions(AshlarWorld *world) {
  const AshlarField good = {sizeof good, "a", ASHLAR_SIGNED, 0, 4, 0};
  const AshlarField second_fields[] = {
      {sizeof good, "overlaps", ASHLAR_SIGNED, 2, 2, 0},
      {sizeof good, "beyond", ASHLAR_SIGNED, 8, 4, 0},
      {sizeof good, "wraps", ASHLAR_SIGNED, SIZE_MAX - 3, 4, 0},
      {sizeof good, "endless", ASHLAR_SIGNED, 4, 4, SIZE_MAX},
      {sizeof good, "odd", ASHLAR_FLOAT, 4, 3, 0},
      {sizeof good, "unkind", 99, 4, 4, 0},
      {sizeof good, "a", ASHLAR_SIGNED, 4, 4, 0},
      {sizeof good, "a.b", ASHLAR_SIGNED, 4, 4, 0},
  };
  const AshlarType *type;
  AshlarField fields[2] = {good, good};
  ASHLAR_DESC(AshlarTypeDesc, desc);
  desc.name = "test::Bad", desc.size = 8, desc.align = 4, desc.fields = fields, desc.field_count = 2;
  for (size_t n = 0; n < COUNT(second_fields); n++) {
    fields[1] = second_fields[n];
    INVALID(fields[1].name, ashlar_type_register(world, &desc, &type));
  }
  desc.field_count = 1, desc.align = 3;
  INVALID("align", ashlar_type_register(world, &desc, &type));
  desc.align = 4, desc.flags = 1u << 20;
  INVALID("unknown bits", ashlar_type_register(world, &desc, &type));
  desc.flags = 0, desc.name = "test::Unit";
  CHECK(ashlar_type_register(world, &desc, &type) != ASHLAR_OK);
}

static void f19_a_member_that_is_left_out_is_refused(AshlarWorld *world) {
  typedef struct {
    int32_t first, second, third;
  } Three;
  const AshlarField all[] = {
      ASHLAR_FIELD(Three, first, ASHLAR_SIGNED),
      ASHLAR_FIELD(Three, second, ASHLAR_SIGNED),
      ASHLAR_FIELD(Three, third, ASHLAR_SIGNED),
  };
  const char *gaps[] = {"0..4 before `second`", "4..8 before `third`", "8..12 at its end"};
  const AshlarType *type;
  ASHLAR_DESC(AshlarTypeDesc, desc);
  desc.name = "test::Three", desc.size = sizeof(Three), desc.align = 4, desc.field_count = 2;
  for (size_t left_out = 0; left_out < COUNT(all); left_out++) {
    const AshlarField others[] = {all[(left_out + 1) % 3], all[(left_out + 2) % 3]};
    desc.fields = others;
    INVALID(gaps[left_out], ashlar_type_register(world, &desc, &type));
  }
}

static void a_struct_of_a_newer_header_passes_while_its_new_members_are_zero(AshlarWorld *world) {
  struct {
    AshlarQueryDesc known;
    size_t newer;
  } desc;
  AshlarQuery *query;
  memset(&desc, 0, sizeof desc);
  INVALID("struct_size", ashlar_query_create(world, &desc.known, &query));
  desc.known.struct_size = sizeof desc;
  OK(ashlar_query_create(world, &desc.known, &query));
  OK(ashlar_query_destroy(query));
  desc.newer = 1;
  INVALID("newer", ashlar_query_create(world, &desc.known, &query));
  CHECK(query == NULL);
}

static void an_invalid_bool_is_refused(AshlarWorld *world) {
  unsigned char bytes[sizeof(Unit)] = {2};
  REFUSED(ASHLAR_BAD_DATA, "bool", ashlar_set(world, entity, UNIT, bytes, sizeof bytes));
}

static AshlarStatus destroy_the_world(void *world, const AshlarBatch *batch) {
  (void)batch;
  REFUSED(ASHLAR_WRONG_CONTEXT, "", ashlar_destroy_entity(*(AshlarWorld **)world, entity));
  return ashlar_world_destroy(*(AshlarWorld **)world);
}

static AshlarStatus write_a_bad_bool(void *user, const AshlarBatch *batch) {
  (void)user;
  *(unsigned char *)batch->columns[0] = 2;
  return ASHLAR_OK;
}

static AshlarStatus misbehave(void *outer, AshlarWorld *world) {
  REFUSED(ASHLAR_WRONG_CONTEXT, "in use", ashlar_destroy_entity(outer, entity));
  REFUSED(ASHLAR_WRONG_CONTEXT, "owner", ashlar_world_update(world, 1));
  REFUSED(ASHLAR_WRONG_CONTEXT, "owner", ashlar_world_destroy(world));
  REFUSED(ASHLAR_WRONG_CONTEXT, "hook", ashlar_hook_run_next(world));
  return ashlar_fail("enough");
}

static void callbacks_cannot_break_the_world(AshlarWorld *world) {
  const AshlarAccess columns[] = {ASHLAR_WRITES(UNIT), ASHLAR_READS(UNIT)};
  AshlarQuery *units = query_of(world, UNIT, 0);
  AshlarWorld *other = new_world(NULL);
  unsigned char bytes[sizeof(Unit)];
  REFUSED(ASHLAR_WRONG_CONTEXT, "in use", ashlar_query_for_each(units, world, NULL, 0, destroy_the_world, &world));
  INVALID("named twice", ashlar_query_for_each(units, world, columns, 2, write_a_bad_bool, NULL));
  INVALID("world", ashlar_query_for_each(units, other, columns, 1, write_a_bad_bool, NULL));
  REFUSED(ASHLAR_BAD_DATA, "bool", ashlar_query_for_each(units, world, columns, 1, write_a_bad_bool, NULL));
  OK(ashlar_get(world, entity, UNIT, bytes, sizeof bytes));
  CHECK(bytes[0] == 0);

  ASHLAR_DESC(AshlarJobDesc, job);
  job.run = destroy_the_world, job.data = &other, job.data_size = sizeof other;
  OK(ashlar_job_schedule(world, &job, NULL));
  REFUSED(ASHLAR_FAILED, "a job cannot use a world", ashlar_world_complete_jobs(world));

  ASHLAR_DESC(AshlarSystemDesc, system);
  system.name = "Misbehave", system.update = misbehave, system.user = world;
  OK(ashlar_system_add(world, &system));
  REFUSED(ASHLAR_FAILED, "enough", ashlar_world_update(world, 0));
  OK(ashlar_world_destroy(other));
  OK(ashlar_query_destroy(units));
}

static AshlarStatus idle(void *user, AshlarWorld *world) { return user && world ? ASHLAR_OK : ASHLAR_FAILED; }

static void user_is_released_once_whether_or_not_the_system_is_added(void) {
  AshlarWorld *world = new_world(NULL);
  int releases = 0;
  ASHLAR_DESC(AshlarSystemDesc, system);
  system.name = "Idle", system.update = idle, system.user = &releases, system.release = count_call;
  INVALID("world", ashlar_system_add(NULL, &system));
  system.interval = 3;
  INVALID("3", ashlar_system_add(world, &system));
  system.interval = 0, system.group = 9;
  INVALID("group", ashlar_system_add(world, &system));
  system.group = ASHLAR_SIMULATION;
  OK(ashlar_system_add(world, &system));
  CHECK(releases == 3);
  OK(ashlar_world_destroy(world));
  CHECK(releases == 4);
}

int main(void) {
  AshlarWorld *world = new_world(NULL);
  entity = create(world, UNIT);
  const uint64_t hash = hash_of(world);
  bad_arguments(world);
  bad_descriptions(world);
  f19_a_member_that_is_left_out_is_refused(world);
  a_struct_of_a_newer_header_passes_while_its_new_members_are_zero(world);
  an_invalid_bool_is_refused(world);
  CHECK(hash_of(world) == hash);

  callbacks_cannot_break_the_world(world);
  user_is_released_once_whether_or_not_the_system_is_added();
  OK(ashlar_world_destroy(world));
}
