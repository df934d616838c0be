#include "cli/dispatch.h"

int main(int count, char **words) {
    return dispatch_main(count, words, NULL);
}
