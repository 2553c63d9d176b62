#ifdef _WIN32
#define ASHLAR_EXPORT __declspec(dllexport)
#else
#define ASHLAR_EXPORT __attribute__((visibility("default")))
#endif

/* A mod defines `ASHLAR_MOD` before it includes this file, and then these three functions. */
#ifdef ASHLAR_MOD
/* Returns `ASHLAR_API_VERSION`. */
ASHLAR_EXPORT uint32_t ashlar_mod_api_version(void);
/* Returns the mod's name. */
ASHLAR_EXPORT const char *ashlar_mod_name(void);
/* Finds what the mod needs and adds its hooks, once for each world. It can read the world, register
 * types and make queries. `api` lasts as long as the process. If it fails, no hook stays. */
ASHLAR_EXPORT AshlarStatus ashlar_mod_init(const AshlarApi *api, AshlarWorld *world);
#endif

#ifdef __cplusplus
}
#endif

#endif
