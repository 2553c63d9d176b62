#include "check.h"

static void a_component_is_added_read_written_and_removed(AshlarWorld *world) {
  AshlarEntity entity = create(world, SCORE);
  Unit given = {true, -5, entity, {1, 2}}, read;
  CHECK(score_of(world, entity) == 0 && !has(world, entity, UNIT));
  OK(ashlar_add(world, entity, UNIT, &given, sizeof given));
  OK(ashlar_get(world, entity, UNIT, &read, sizeof read));
  CHECK(read.is_boss && read.health == -5 && same(read.target, entity) && read.ammo[1] == 2);

  OK(ashlar_set(world, entity, SCORE, &(int32_t){7}, 4));
  OK(ashlar_remove(world, entity, UNIT));
  CHECK(score_of(world, entity) == 7 && !has(world, entity, UNIT));
  OK(ashlar_destroy_entity(world, entity));
  CHECK(!has(world, entity, NULL));
}

static void a_type_tells_its_layout(AshlarWorld *world) {
  const AshlarType *found;
  size_t size, align, offset;
  OK(ashlar_type_find(world, "test::Unit", &found));
  OK(ashlar_type_layout(found, &size, &align));
  OK(ashlar_type_field_offset(found, "ammo.1", ASHLAR_UNSIGNED, 2, &offset));
  CHECK(found == UNIT && size == sizeof(Unit) && align == 4 && offset == offsetof(Unit, ammo[1]));
}

static void a_buffer_outgrows_its_chunk_and_can_append_itself(AshlarWorld *world) {
  AshlarEntity entity = create(world, ITEM);
  const int32_t three[] = {1, 2, 3};
  const void *first;
  size_t count;
  OK(ashlar_append(world, entity, ITEM, three, sizeof three));
  OK(ashlar_view(world, entity, ITEM, &first, &count));
  OK(ashlar_append(world, entity, ITEM, first, count * 4));
  OK(ashlar_view(world, entity, ITEM, &first, &count));
  CHECK(count == 6 && ((const int32_t *)first)[5] == 3);
  OK(ashlar_set(world, entity, ITEM, NULL, 0));
  OK(ashlar_view(world, entity, ITEM, &first, &count));
  CHECK(count == 0);
}

static AshlarStatus score_the_index(void *user, const AshlarBatch *batch) {
  CHECK(batch->columns[1] == NULL && batch->lookups == NULL);
  for (size_t row = 0; row < batch->count; row++) {
    ((int32_t *)batch->columns[0])[row] = 1 + (int32_t)batch->entities[row].index;
  }
  *(size_t *)user += batch->count;
  return ASHLAR_OK;
}

static void a_loop_visits_each_enabled_row_once(AshlarWorld *world) {
  static AshlarEntity lamps[1000];
  const AshlarType *types[] = {SCORE, LIT};
  const AshlarAccess columns[] = {ASHLAR_WRITES(SCORE), ASHLAR_READS(UNIT)};
  AshlarQuery *lit = query_of(world, LIT, 0);
  size_t visited = 0;
  OK(ashlar_create_entities(world, types, 2, COUNT(lamps), lamps));
  for (size_t n = 0; n < 300; n += 3) OK(ashlar_set_enabled(world, lamps[n], LIT, false));

  OK(ashlar_query_for_each(lit, world, columns, 2, score_the_index, &visited));
  CHECK(visited == 900 && count_of(world, LIT, ASHLAR_IGNORE_ENABLE_BITS) == 1000);
  for (size_t n = 0; n < COUNT(lamps); n++) {
    bool is_lit;
    OK(ashlar_is_enabled(world, lamps[n], LIT, &is_lit));
    CHECK(score_of(world, lamps[n]) == (is_lit ? 1 + (int32_t)lamps[n].index : 0));
  }
  OK(ashlar_query_destroy(lit));
}

static void any_and_none_narrow_a_query(AshlarWorld *world) {
  const AshlarType *any[] = {SCORE, ITEM};
  AshlarQuery *query;
  size_t count;
  create(world, SCORE), create(world, ITEM), create(world, LIT);
  OK(ashlar_add(world, create(world, SCORE), UNIT, NULL, 0));
  ASHLAR_DESC(AshlarQueryDesc, desc);
  desc.any = any, desc.any_count = 2, desc.none = &UNIT, desc.none_count = 1;
  OK(ashlar_query_create(world, &desc, &query));
  OK(ashlar_query_count(query, world, &count));
  CHECK(count == 2);
  OK(ashlar_query_destroy(query));
}

static void a_clone_of_a_linked_group_points_into_its_own(AshlarWorld *world) {
  const AshlarType *prefab, *linked;
  AshlarEntity group[] = {create(world, UNIT), create(world, SCORE)}, clone;
  Unit unit = {false, 1, group[1], {0, 0}};
  OK(ashlar_type_find(world, "ashlar::Prefab", &prefab));
  OK(ashlar_type_find(world, "ashlar::LinkedEntityGroup", &linked));
  OK(ashlar_set(world, group[0], UNIT, &unit, sizeof unit));
  OK(ashlar_add(world, group[0], prefab, NULL, 0));
  OK(ashlar_add(world, group[0], linked, group, sizeof group));

  OK(ashlar_instantiate(world, group[0], 1, &clone));
  OK(ashlar_get(world, clone, UNIT, &unit, sizeof unit));
  CHECK(!same(unit.target, group[1]) && has(world, unit.target, SCORE));
  CHECK(count_of(world, UNIT, 0) == 1 && count_of(world, UNIT, ASHLAR_INCLUDE_PREFABS) == 2);
}

static void a_cleanup_type_outlives_its_entity(AshlarWorld *world) {
  const AshlarType *owed = describe(world, "test::Owed", NULL, 0, 0, ASHLAR_CLEANUP);
  AshlarEntity entity = create(world, SCORE);
  OK(ashlar_add(world, entity, owed, NULL, 0));
  OK(ashlar_destroy_entity(world, entity));
  CHECK(has(world, entity, owed) && !has(world, entity, SCORE));
  OK(ashlar_remove(world, entity, owed));
  CHECK(!has(world, entity, NULL));
}

static AshlarStatus load_into(void *world, const uint8_t *bytes, size_t size) {
  REFUSED(ASHLAR_BAD_DATA, "", ashlar_world_load(world, bytes, size - 1));
  return ashlar_world_load(world, bytes, size);
}

static void a_snapshot_and_a_save_bring_the_state_back(AshlarWorld *world) {
  AshlarWorld *other = new_world(NULL);
  AshlarEntity entity = create(world, SCORE);
  AshlarSnapshot *snapshot;
  OK(ashlar_set(world, entity, SCORE, &(int32_t){42}, 4));
  const uint64_t hash = hash_of(world);
  OK(ashlar_snapshot_create(world, &snapshot));
  OK(ashlar_world_save(world, load_into, other));
  CHECK(hash_of(other) == hash && score_of(other, entity) == 42);

  OK(ashlar_destroy_entity(world, entity));
  CHECK(hash_of(world) != hash);
  OK(ashlar_snapshot_restore(snapshot, world));
  CHECK(hash_of(world) == hash && score_of(world, entity) == 42);
  CHECK(ashlar_snapshot_restore(snapshot, other) != ASHLAR_OK);
  OK(ashlar_snapshot_destroy(snapshot));
  OK(ashlar_world_destroy(other));
}

static void f19_padding_is_stored_as_zeroes(AshlarWorld *world) {
  AshlarWorld *other = new_world(NULL), *both[] = {world, other};
  AshlarEntity entity = create(world, UNIT);
  Unit unit;
  memset(&unit, 0xaa, sizeof unit);
  unit.is_boss = false, unit.target = entity;
  OK(ashlar_set(world, entity, UNIT, &unit, sizeof unit));
  OK(ashlar_world_save(world, load_into, other));
  for (size_t n = 0; n < COUNT(both); n++) {
    const void *stored;
    size_t count;
    OK(ashlar_view(both[n], entity, UNIT, &stored, &count));
    CHECK(memcmp(stored, "\0\0\0\0\xaa", 5) == 0);
  }
  OK(ashlar_world_destroy(other));
}

static AshlarStatus write_first(void *type, AshlarWorld *world) {
  AshlarEntity first = {0, 1};
  return ashlar_set(world, first, type, &(int32_t){7}, 4);
}

static void add_writer(AshlarWorld *world, const AshlarType *type, uint32_t flags, size_t struct_size) {
  ASHLAR_DESC(AshlarSystemDesc, system);
  system.name = "Writer", system.update = write_first, system.user = (void *)type, system.flags = flags;
  system.struct_size = struct_size;
  OK(ashlar_system_add(world, &system));
}

static void f1_a_system_with_a_user_pointer_must_say_that_it_keeps_no_state(AshlarWorld *world) {
  AshlarSnapshot *snapshot;
  AshlarEntity entity = create(world, SCORE);
  add_writer(world, SCORE, ASHLAR_STATELESS, sizeof(AshlarSystemDesc));
  hash_of(world);
  /* A program that was built with version 1 of the header has no flags. */
  add_writer(world, SCORE, ASHLAR_STATELESS, offsetof(AshlarSystemDesc, flags));
  OK(ashlar_world_update(world, 0));
  CHECK(score_of(world, entity) == 7);
  REFUSED(ASHLAR_REFUSED, "ASHLAR_STATELESS", ashlar_world_state_hash(world, NULL, NULL));
  REFUSED(ASHLAR_REFUSED, "`Writer`", ashlar_snapshot_create(world, &snapshot));
  REFUSED(ASHLAR_REFUSED, "`Writer`", ashlar_world_save(world, load_into, NULL));
}

static void f4_a_local_system_writes_only_local_types(AshlarWorld *world) {
  const AshlarField number = {sizeof number, "value", ASHLAR_SIGNED, 0, 4, 0};
  AshlarWorld *other = new_world(NULL), *both[] = {other, world};
  const AshlarType *tint;
  AshlarEntity entity;
  for (size_t n = 0; n < COUNT(both); n++) {
    tint = describe(both[n], "test::Tint", &number, 1, 4, ASHLAR_LOCAL_TYPE);
    OK(ashlar_create_entities(both[n], (const AshlarType *[]){tint, SCORE}, 2, 1, &entity));
    if (both[n] == world) add_writer(world, tint, ASHLAR_LOCAL_SYSTEM, sizeof(AshlarSystemDesc));
    OK(ashlar_world_update(both[n], 0));
  }
  int32_t value;
  OK(ashlar_get(world, entity, tint, &value, 4));
  CHECK(value == 7 && hash_of(world) == hash_of(other));
  add_writer(world, SCORE, ASHLAR_LOCAL_SYSTEM, sizeof(AshlarSystemDesc));
  REFUSED(ASHLAR_FAILED, "a local system", ashlar_world_update(world, 0));
  CHECK(score_of(world, entity) == 0);
  OK(ashlar_world_destroy(other));
}

static AshlarStatus load_as_points(void *world, const uint8_t *bytes, size_t size) {
  const AshlarRenaming renamings[] = {
      {sizeof renamings[0], "test::Score", NULL, "test::Points"},
      {sizeof renamings[0], "test::Lit", NULL, NULL},
      {sizeof renamings[0], "test::Item", "value", NULL},
      {sizeof renamings[0], "test::Score", "value", "points"},
  };
  REFUSED(ASHLAR_BAD_DATA, "ashlar_world_load_with", ashlar_world_load(world, bytes, size));
  REFUSED(ASHLAR_BAD_DATA, "`value`", ashlar_world_load_with(world, bytes, size, renamings, 3));
  return ashlar_world_load_with(world, bytes, size, renamings, COUNT(renamings));
}

static void f7_a_load_drops_or_renames_only_what_it_is_told_to(AshlarWorld *world) {
  const AshlarField field = {sizeof field, "points", ASHLAR_SIGNED, 0, 4, 0};
  AshlarWorld *newer;
  AshlarEntity entity;
  OK(ashlar_create_entities(world, (const AshlarType *[]){SCORE, LIT, ITEM}, 3, 1, &entity));
  OK(ashlar_set(world, entity, SCORE, &(int32_t){42}, 4));
  OK(ashlar_append(world, entity, ITEM, &(int32_t){5}, 4));
  OK(ashlar_world_create(NULL, &newer));
  const AshlarType *points = describe(newer, "test::Points", &field, 1, 4, 0);
  describe(newer, "test::Item", &field, 1, 4, ASHLAR_BUFFER);
  OK(ashlar_world_save(world, load_as_points, newer));
  int32_t value;
  OK(ashlar_get(newer, entity, points, &value, 4));
  CHECK(value == 42);
  OK(ashlar_world_destroy(newer));
}

static void f13_the_longest_frame_can_be_raised(AshlarWorld *world) {
  double elapsed;
  OK(ashlar_world_set_maximum_delta_time(world, 0.25f));
  OK(ashlar_world_update(world, 1.0f));
  OK(ashlar_world_set_maximum_delta_time(world, 2.0f));
  OK(ashlar_world_update(world, 1.0f));
  OK(ashlar_world_clock(world, NULL, &elapsed, NULL));
  CHECK(elapsed == 1.25);
  REFUSED(ASHLAR_INVALID_ARGUMENT, "maximum", ashlar_world_set_maximum_delta_time(world, -1.0f));
}

int main(void) {
  void (*const tests[])(AshlarWorld *) = {
      a_component_is_added_read_written_and_removed,
      a_type_tells_its_layout,
      a_buffer_outgrows_its_chunk_and_can_append_itself,
      a_loop_visits_each_enabled_row_once,
      any_and_none_narrow_a_query,
      a_clone_of_a_linked_group_points_into_its_own,
      a_cleanup_type_outlives_its_entity,
      a_snapshot_and_a_save_bring_the_state_back,
      f1_a_system_with_a_user_pointer_must_say_that_it_keeps_no_state,
      f4_a_local_system_writes_only_local_types,
      f7_a_load_drops_or_renames_only_what_it_is_told_to,
      f13_the_longest_frame_can_be_raised,
      f19_padding_is_stored_as_zeroes,
  };
  for (size_t n = 0; n < COUNT(tests); n++) {
    AshlarWorld *world = new_world(NULL);
    tests[n](world);
    OK(ashlar_world_destroy(world));
  }
}
