/* Where voxels lie: the spacing, and the two affines that take their indices to the world. */
#include <math.h>

#include "formats/nifti/header.h"

#ifdef HAVE_NIFTI

typedef double IndexMap[IMAGE_AXIS_COUNT][IMAGE_AXIS_COUNT + 1];

/* Most files name no unit, and all programs take those for millimetres. An origin holds only along an axis
 * that runs as the world's. */
void nifti_read_scales(const nifti_image *image, Geometry *geometry) {
    const nifti_dmat44 *affine = image->sform_code > 0 ? &image->sto_xyz : &image->qto_xyz;
    const Unit *unit = nifti_unit_with_code(image->xyz_units ? image->xyz_units : NIFTI_UNITS_MM);
    for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++) {
        double spacing = fabs(image->pixdim[axis + 1]), origin = affine->m[axis][3];
        bool is_aligned = fabs(affine->m[axis][axis] / spacing - 1) < 1e-6 && isfinite(origin);
        if (isnormal(spacing) && (int)axis < image->ndim)
            geometry->stored[axis] = (AxisScale){spacing, is_aligned ? origin : 0, unit};
    }
    if (image->ndim > AXIS_T && isnormal(image->dt))
        geometry->stored[AXIS_T] =
            (AxisScale){fabs(image->dt), image->toffset, nifti_unit_with_code(image->time_units)};
}

/* Takes the new voxels to the world, by way of the stored ones. `stretch` is what --spacing did to each
 * stored axis. */
static void follow(nifti_dmat44 *affine, IndexMap map, const double stretch[AXIS_COUNT]) {
    for (int row = 0; row < AXIS_COUNT; row++) {
        double next[4] = {0, 0, 0, affine->m[row][3]};
        for (int stored = 0; stored < AXIS_COUNT; stored++) {
            double step = affine->m[row][stored] * stretch[stored];
            for (int column = 0; column < AXIS_COUNT; column++)
                next[column] += step * map[stored][column];
            next[3] += step * map[stored][IMAGE_AXIS_COUNT];
        }
        memcpy(affine->m[row], next, sizeof next);
    }
}

static bool has_square_axes(const nifti_dmat44 *affine) {
    for (int first = 0; first < AXIS_COUNT; first++) {
        int second = (first + 1) % AXIS_COUNT;
        double product = 0, squares[2] = {0, 0};
        for (int row = 0; row < AXIS_COUNT; row++) {
            product += affine->m[row][first] * affine->m[row][second];
            squares[0] += affine->m[row][first] * affine->m[row][first];
            squares[1] += affine->m[row][second] * affine->m[row][second];
        }
        if (!(fabs(product) < 1e-4 * sqrt(squares[0] * squares[1])))
            return false;
    }
    return true;
}

/* A quaternion cannot shear, as turning oblong voxels does. The other affine then says it alone. */
static void set_quaternion(nifti_image *image) {
    if (!has_square_axes(&image->qto_xyz)) {
        if (image->sform_code == 0) {
            image->sform_code = image->qform_code;
            image->sto_xyz = image->qto_xyz;
        }
        image->qform_code = 0;
        return;
    }
    nifticlib->nifti_dmat44_to_quatern(image->qto_xyz, &image->quatern_b, &image->quatern_c,
                                       &image->quatern_d, &image->qoffset_x, &image->qoffset_y,
                                       &image->qoffset_z, NULL, NULL, NULL, &image->qfac);
}

static bool is_identity(IndexMap map, int row) {
    for (int column = 0; column <= IMAGE_AXIS_COUNT; column++)
        if (map[row][column] != (column == row))
            return false;
    return true;
}

static double spacing_in(AxisScale scale, const Unit *unit) {
    return scale.unit && unit ? scale.spacing * scale.unit->size / unit->size : scale.spacing;
}

/* Another format's image starts as a NIfTI of its stored samples, with axes that run as the world's. */
static void start_from_scales(nifti_image *image, const Geometry *geometry) {
    const AxisScale *stored = geometry->stored;
    const Unit *own = stored[AXIS_X].unit;
    if (own)
        image->xyz_units = nifti_code_of(own) ? nifti_code_of(own)
                                              : (own->size < 1e-3 ? NIFTI_UNITS_MICRON : NIFTI_UNITS_MM);
    const Unit *unit = nifti_unit_with_code(image->xyz_units);
    image->qto_xyz.m[3][3] = 1;
    for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++) {
        bool is_known = stored[axis].spacing > 0;
        image->qto_xyz.m[axis][axis] = image->pixdim[axis + 1] =
            is_known ? spacing_in(stored[axis], unit) : 1;
        image->qto_xyz.m[axis][3] =
            is_known ? stored[axis].origin * image->pixdim[axis + 1] / stored[axis].spacing : 0;
    }
    image->sto_xyz = image->qto_xyz;
    image->qform_code = image->sform_code = NIFTI_XFORM_ALIGNED_ANAT;
    AxisScale time = stored[AXIS_T];
    if (time.unit)
        image->time_units = nifti_code_of(time.unit) ? nifti_code_of(time.unit) : NIFTI_UNITS_SEC;
    image->dt = time.spacing > 0 ? spacing_in(time, nifti_unit_with_code(image->time_units)) : 1;
    image->toffset = time.spacing > 0 ? time.origin * image->dt / time.spacing : 0;
}

static void find_stretch(nifti_image *image, const Geometry *geometry, double stretch[AXIS_COUNT]) {
    if (geometry->has_given_spacing && image->xyz_units == 0)
        image->xyz_units = NIFTI_UNITS_MM;
    for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++) {
        double given = spacing_in(geometry->stored[axis], nifti_unit_with_code(image->xyz_units)),
               own = fabs(image->pixdim[axis + 1]);
        stretch[axis] = geometry->has_given_spacing && given > 0 && own > 0 ? given / own : 1;
    }
}

void nifti_place(nifti_image *image, bool is_from_nifti, const Writer *writer) {
    Geometry geometry = writer->info.traits.geometry;
    geometry.placement = writer_page_placement(writer);
    if (!is_from_nifti)
        start_from_scales(image, &geometry);
    IndexMap map;
    double stretch[AXIS_COUNT];
    placement_index_map(&geometry.placement, map);
    find_stretch(image, &geometry, stretch);
    image->toffset += map[AXIS_T][IMAGE_AXIS_COUNT] * image->dt;
    image->dt *= fabs(map[AXIS_T][AXIS_T]);
    bool is_unmoved = is_identity(map, AXIS_X) && is_identity(map, AXIS_Y) && is_identity(map, AXIS_Z);
    if (placement_is_scattered(&geometry.placement))
        image->qform_code = image->sform_code = 0;
    if (is_from_nifti && is_unmoved && !geometry.has_given_spacing)
        return;
    nifti_dmat44 sides = {
        {{fabs(image->pixdim[1])}, {0, fabs(image->pixdim[2])}, {0, 0, fabs(image->pixdim[3])}}};
    follow(&sides, map, stretch);
    image->dx = hypot(sides.m[0][0], sides.m[1][0]);
    image->dy = hypot(sides.m[0][1], sides.m[1][1]);
    image->dz = fabs(sides.m[2][2]);
    follow(&image->sto_xyz, map, stretch);
    follow(&image->qto_xyz, map, stretch);
    if (image->qform_code > 0)
        set_quaternion(image);
    if (placement_is_transposed(&geometry.placement))
        image->freq_dim = image->phase_dim = image->slice_dim = 0;
    /* The order in which slices were scanned holds only while they are where they were. */
    if (image->slice_dim == 0 || !is_identity(map, image->slice_dim - 1)) {
        image->slice_code = 0;
        image->slice_start = image->slice_end = 0;
    }
}

#endif
