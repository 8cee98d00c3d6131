/* Results that need no window: finish() does all. */

KERNEL {
    Site site = site_of(memory, changed, header);
    int4 corner = group_corner(&site, ROWS);
    for (int row = 0; row < ROWS; row++) {
        int4 at = own_place(corner, ROWS, row);
        if (is_inside(&site, at))
            finish(&site, at, 0);
    }
}
