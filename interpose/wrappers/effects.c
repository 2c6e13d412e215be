/* The wrappers that only name their effect. */
#include "interpose/policy/effects.h"
#include "interpose/wrappers/wrapper.h"

#define WITH_EFFECT(X, effect, subject, result, wrapped, parameters, arguments)                            \
    result wrap_##wrapped parameters                                                                       \
    {                                                                                                      \
        BEGIN_OR_FORWARD(wrapped, arguments, effect_##effect.activity);                                    \
        struct effect_state state = {0};                                                                   \
        if ((!effect_##effect.before || effect_##effect.before(&call, subject, &state)) && !state.is_made) \
            FORWARD(wrapped, arguments);                                                                   \
        if (effect_##effect.after)                                                                         \
            effect_##effect.after(&call, subject, &state);                                                 \
        return (result)call_end(&call);                                                                    \
    }
EFFECTS(WITH_EFFECT, unused)

herr_t wrap_Fmount(hid_t id, const char *name, hid_t child, hid_t list)
{
    BEGIN_OR_FORWARD(Fmount, (id, name, child, list), ACTIVITIES);
    if (effects_before_mount(&call, id, child) && FORWARD(Fmount, (id, name, child, list)) >= 0)
        effects_after_mount(&call, id, child);
    return (herr_t)call_end(&call);
}
