/* How much the time of a builder's answer can tell. */
#include "tests/unit/support.h"

#include "examiner/record/answer_delay.h"

static const uint64_t ROUNDED[][2] = {{0, 250},    {250, 250},   {251, 500},
                                      {999, 1000}, {1001, 2000}, {600000, 1024000}};

TEST_EACH(a_time_is_rounded_up_to_a_doubling_of_a_quarter_second, ROUNDED) {
    ck_assert_uint_eq(delay_round_up(ROUNDED[row][0]), ROUNDED[row][1]);
}

TEST(ten_minutes_hold_thirteen_answers_and_none_is_early_or_twice_as_late) {
    size_t answers = 0;
    uint64_t previous = 0;
    bool is_fair = true;
    for (uint64_t taken = 0; taken <= 600000; taken++) {
        const uint64_t rounded = delay_round_up(taken);
        is_fair &= rounded >= taken && (rounded == 250 || rounded < 2 * taken);
        answers += rounded != previous;
        previous = rounded;
    }
    ck_assert(is_fair);
    ck_assert_uint_eq(answers, 13);
}
