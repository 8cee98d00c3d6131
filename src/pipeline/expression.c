#include "pipeline/parser.h"

bool bind_expression(const Binding *binding) {
    return refuse(binding, "cannot be an expression yet");
}
