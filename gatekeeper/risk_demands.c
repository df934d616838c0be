#include "gatekeeper/risk_demands.h"

static void add_class(Pool *pool, const RiskClass *class, RiskDemands *demands) {
    VEC_PUSH(pool, &demands->classes, class->name);
    EACH (selector, class->selectors)
        VEC_PUSH(pool, &demands->selectors, *selector);
    demands->demands_signoff |= class->signoff;
}

RiskDemands risk_demands_find(Pool *pool, const Policy *policy, const Facts *facts,
                              const Gate *gate, const Risk *risk) {
    const RiskClasses *classes = &policy->risk;
    RiskDemands demands = {0};
    EACH (class, *classes)
        if (strings_has(&risk->classes, class->name))
            add_class(pool, class, &demands);
    /* A change whose risk is unknown is in the highest class. */
    if (demands.classes.count == 0 && classes->count > 0)
        add_class(pool, &classes->items[classes->count - 1], &demands);

    EACH (signoff, facts->signoffs) {
        const bool stands = !signoff->is_void && signoff->stamp.seq > risk->spent;
        if (stands && same(signoff->action, gate->name))
            demands.signoff = signoff;
    }
    return demands;
}
