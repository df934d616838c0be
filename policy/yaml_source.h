/* The characters of a YAML file by line and column, for what libyaml's events do not tell. */
#pragma once

#include "base/buf.h"
#include "policy/yaml_node.h"

#include <yaml.h>

/* A place in the file. Lines and columns count from 0, as libyaml's do. */
typedef struct {
    const Buf *text;
    yaml_encoding_t encoding;
    size_t at;
    size_t line;
    size_t column;
} YamlSource;

YamlSource yaml_source_open(const Buf *text, yaml_encoding_t encoding);
/* The next character, or 0 at the end. Any kind of line end is '\n'. */
uint32_t yaml_source_next(YamlSource *source);
/* Where the lines of the scalar of `event` start in its value. Call it in the order of events. */
LineStarts yaml_source_lines(Pool *pool, YamlSource *source, const yaml_event_t *event);
