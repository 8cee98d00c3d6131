/* Finding elements and attributes in the flat XML that OME and GDAL write. */
#pragma once

/* Returns where the next such element's attributes start, whatever its namespace, or NULL. */
const char *xml_next_element(const char *text, const char *name);
/* The value runs to its quote; "" when absent. */
const char *xml_attribute(const char *element, const char *name);
