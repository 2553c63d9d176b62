/* A mod for the city: each worker learns a little at the end of each shift.
 *
 *   cc -shared -fPIC -I ../../ecs-core/capi/include night_school.c -o libnight_school.so
 *   ashlar run --mod ./libnight_school.so */

#include <stdlib.h>

#define ASHLAR_MOD
#include "ashlar.h"

enum { HIGHEST_EDUCATION = 4 };

/* One for each world that loads the mod. */
typedef struct {
  const AshlarApi *api;
  AshlarQuery *earners;
  const AshlarType *citizen;
  size_t citizen_size, education_offset;
} School;

static AshlarStatus teach(void *user, const AshlarBatch *batch) {
  const School *school = (const School *)user;
  uint8_t *citizens = (uint8_t *)batch->columns[0];
  for (size_t row = 0; citizens != NULL && row < batch->count; row++) {
    uint8_t *education = citizens + row * school->citizen_size + school->education_offset;
    if (*education < HIGHEST_EDUCATION) ++*education;
  }
  return ASHLAR_OK;
}

static AshlarStatus before_payday(void *user, AshlarWorld *world) {
  const School *school = (const School *)user;
  const AshlarAccess column = ASHLAR_WRITES(school->citizen);
  bool is_server = false;
  AshlarStatus status = school->api->world_is_server(world, &is_server);
  /* A client gets the outcome from its server. */
  if (is_server) status = school->api->query_for_each(school->earners, world, &column, 1, teach, user);
  return status != ASHLAR_OK ? status : school->api->hook_run_next(world);
}

static void close_school(void *user) {
  School *school = (School *)user;
  school->api->query_destroy(school->earners);
  free(school);
}

uint32_t ashlar_mod_api_version(void) { return ASHLAR_API_VERSION; }

const char *ashlar_mod_name(void) { return "night-school"; }

AshlarStatus ashlar_mod_init(const AshlarApi *api, AshlarWorld *world) {
  School found = {api, NULL, NULL, 0, 0};
  if (api->type_find(world, "city::Citizen", &found.citizen) ||
      api->type_layout(found.citizen, &found.citizen_size, NULL) ||
      api->type_field_offset(found.citizen, "education", ASHLAR_UNSIGNED, 1, &found.education_offset) ||
      api->hook_system_query(world, "ExperienceSystem", "earners", &found.earners)) {
    /* The message of the call that failed becomes the mod's. */
    return ASHLAR_FAILED;
  }

  School *school = (School *)malloc(sizeof found);
  if (school == NULL) {
    api->query_destroy(found.earners);
    return api->fail("out of memory");
  }
  *school = found;

  ASHLAR_DESC(AshlarHookDesc, hook);
  hook.system = "ExperienceSystem";
  hook.update = before_payday;
  hook.user = school;
  hook.release = close_school;
  return api->hook_add(world, &hook);
}
