AC_PREREQ([2.69])
AC_INIT([imfilt], [0.3.0])
AC_CONFIG_SRCDIR([src/cli/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Werror])
AM_SILENT_RULES([yes])
AC_CANONICAL_HOST

dnl Some loops rely on the vectoriser, which GCC holds back at -O2.
: "${CFLAGS=-g -O3}"
: "${AR_FLAGS=cr}"
AC_SUBST([AR_FLAGS])
AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
AC_SYS_LARGEFILE
AC_OPENMP
AS_IF([test "x$ac_cv_prog_c_openmp" = xunsupported || test "x$enable_openmp" = xno],
      [AC_MSG_ERROR([the compiler has no OpenMP (clang needs libomp-dev)])])
AC_SEARCH_LIBS([exp], [m])

dnl Loading GCC's OpenMP runtime takes a twentieth of a quick job, so the program holds its own copy if it can.
AC_ARG_ENABLE([static-openmp],
              [AS_HELP_STRING([--disable-static-openmp], [use the shared libgomp, which makes start-up slower])])
AC_CHECK_DECL([__clang__], [is_clang=yes], [is_clang=no])
AC_SUBST([OPENMP_LIBS])
AS_IF([test "x$is_clang" = xno && test "x$enable_static_openmp" != xno], [
    plain_libs=$LIBS
    LIBS="-l:libgomp.a -Wl,--as-needed -pthread $LIBS"
    AC_LINK_IFELSE([AC_LANG_CALL([], [omp_get_num_procs])], [OPENMP_LIBS="-l:libgomp.a -Wl,--as-needed"])
    LIBS=$plain_libs])

dnl Every copy of a loop must fuse the same products, or the tiling would show in the last bit. Clang's "on"
dnl decides that from the source text; GCC 12 fuses only with "fast".
AS_IF([test "x$is_clang" = xyes], [FP_CONTRACT=on], [FP_CONTRACT=fast])
AC_SUBST([FP_CONTRACT])

dnl Apple's ARM machines have Homebrew in a folder that compilers do not search, and pkg-config does not know
dnl of all that is in it.
AS_CASE([$host_os/$cross_compiling], [darwin*/no], [
    homebrew=${HOMEBREW_PREFIX:-/opt/homebrew}
    AS_IF([test -d "$homebrew/include"],
          [CPPFLAGS="$CPPFLAGS -idirafter $homebrew/include" LDFLAGS="$LDFLAGS -L$homebrew/lib"])])

dnl libjpeg-turbo has thread-local data. If it were loaded later, glibc would abort when there is no memory for that.
PKG_CHECK_MODULES([CODECS], [libjpeg])

dnl With its file name known, a library is loaded only by the runs that need it. Otherwise it is linked.
dnl The tests call these libraries themselves, so they always link them.
AC_SUBST([TEST_LIBS])
AC_SEARCH_LIBS([dlopen], [dl])
AC_CHECK_TOOL([OBJDUMP], [objdump], [false])
AC_ARG_ENABLE([dlopen], [AS_HELP_STRING([--disable-dlopen], [link every library, which makes start-up slower])])
dnl LOAD_AT_FIRST_NEED(PREFIX, library, one of its functions)
AC_DEFUN([LOAD_AT_FIRST_NEED], [
    CODECS_CFLAGS="$CODECS_CFLAGS $$1_CFLAGS" TEST_LIBS="$TEST_LIBS $$1_LIBS"
    AC_CACHE_CHECK([for $2's file name], [imfilt_cv_$2_soname], [
        plain_libs=$LIBS
        LIBS="$$1_LIBS $LIBS"
        AC_LINK_IFELSE([AC_LANG_CALL([], [$3])],
                       [imfilt_cv_$2_soname=`$OBJDUMP -p conftest$EXEEXT | sed -n 's/ *NEEDED *\($2\.so.*\)/\1/p'`])
        LIBS=$plain_libs])
    AS_IF([test -n "$imfilt_cv_$2_soname" && test "x$enable_dlopen" != xno],
          [AC_DEFINE_UNQUOTED([LIB$1_SONAME], ["$imfilt_cv_$2_soname"])],
          [CODECS_LIBS="$$1_LIBS $CODECS_LIBS"])])

PKG_CHECK_MODULES([PNG], [libpng >= 1.6.32])
LOAD_AT_FIRST_NEED([PNG], [libpng16], [png_access_version_number])
PKG_CHECK_MODULES([LCMS], [lcms2])
LOAD_AT_FIRST_NEED([LCMS], [liblcms2], [cmsCloseProfile])
PKG_CHECK_MODULES([TIFF], [libtiff-4 >= 4.5])
LOAD_AT_FIRST_NEED([TIFF], [libtiff], [TIFFGetVersion])
PKG_CHECK_MODULES([ZSTD], [libzstd >= 1.4])
LOAD_AT_FIRST_NEED([ZSTD], [libzstd], [ZSTD_versionNumber])
dnl macOS has Expat, but no pkg-config file for it.
PKG_CHECK_MODULES([EXPAT], [expat], [], [
    AC_CHECK_HEADER([expat.h], [EXPAT_LIBS=-lexpat], [AC_MSG_ERROR([Expat is missing])])])
LOAD_AT_FIRST_NEED([EXPAT], [libexpat], [XML_ParserCreate])

dnl OPTIONAL_LIBRARY(name, what it is for, a test that sets `found`)
AC_DEFUN([OPTIONAL_LIBRARY], [
    AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [leave out $2])], [], [with_$1=check])
    found=no
    AS_IF([test "x$with_$1" != xno], [$3])
    AS_CASE([$found/$with_$1], [no/yes], [AC_MSG_ERROR([the library for $2 is missing])],
            [no/check], [AC_MSG_WARN([the library for $2 is missing])])])
OPTIONAL_LIBRARY([webp], [WebP], [PKG_CHECK_MODULES([WEBP], [libwebp], [
    found=yes
    AC_DEFINE([HAVE_WEBP])
    LOAD_AT_FIRST_NEED([WEBP], [libwebp], [WebPGetDecoderVersion])], [:])])
OPTIONAL_LIBRARY([avif], [AVIF], [PKG_CHECK_MODULES([AVIF], [libavif >= 0.11], [
    found=yes
    AC_DEFINE([HAVE_AVIF])
    LOAD_AT_FIRST_NEED([AVIF], [libavif], [avifVersion])], [:])])
OPTIONAL_LIBRARY([heif], [HEIC], [PKG_CHECK_MODULES([HEIF], [libheif >= 1.14], [
    found=yes
    AC_DEFINE([HAVE_HEIF])
    LOAD_AT_FIRST_NEED([HEIF], [libheif], [heif_init])], [:])])
dnl giflib has no pkg-config file.
OPTIONAL_LIBRARY([gif], [GIF], [AC_CHECK_HEADER([gif_lib.h], [AC_CHECK_LIB([gif], [DGifGetImageHeader], [
    found=yes GIF_LIBS=-lgif
    AC_DEFINE([HAVE_GIF])
    LOAD_AT_FIRST_NEED([GIF], [libgif], [DGifGetImageHeader])])])])

OPTIONAL_LIBRARY([fits], [FITS], [PKG_CHECK_MODULES([FITS], [cfitsio], [
    found=yes
    AC_DEFINE([HAVE_FITS])
    LOAD_AT_FIRST_NEED([FITS], [libcfitsio], [ffdkopn])], [:])])
dnl nifti_clib has none either, and its headers expect their own folder to be searched.
OPTIONAL_LIBRARY([nifti], [NIfTI], [AC_CHECK_LIB([nifti2], [nifti_convert_n2hdr2nim], [
    NIFTI_LIBS=-lnifti2
    for folder in $NIFTI_INCLUDE /usr/include/nifti /usr/local/include/nifti ${homebrew:+$homebrew/include/nifti}; do
        AS_IF([test "x$found" = xno && test -f "$folder/nifti2_io.h"], [found=yes NIFTI_CFLAGS="-isystem $folder"])
    done
    AS_IF([test "x$found" = xyes], [
        AC_DEFINE([HAVE_NIFTI])
        LOAD_AT_FIRST_NEED([NIFTI], [libnifti2], [nifti_convert_n2hdr2nim])])])])
AC_ARG_VAR([NIFTI_INCLUDE], [the folder that holds nifti2_io.h])
OPTIONAL_LIBRARY([zarr], [Zarr], [PKG_CHECK_MODULES([JANSSON], [jansson >= 2.11], [
    PKG_CHECK_MODULES([BLOSC], [blosc >= 1.16], [
        found=yes
        AC_DEFINE([HAVE_ZARR])
        LOAD_AT_FIRST_NEED([JANSSON], [libjansson], [json_loadb])
        LOAD_AT_FIRST_NEED([BLOSC], [libblosc], [blosc_decompress_ctx])], [:])], [:])])
OPTIONAL_LIBRARY([chafa], [--show], [PKG_CHECK_MODULES([CHAFA], [chafa >= 1.8], [
    found=yes CHAFA_CFLAGS=`echo " $CHAFA_CFLAGS" | sed 's/ -I/ -isystem /g'`
    AC_DEFINE([HAVE_CHAFA])
    LOAD_AT_FIRST_NEED([CHAFA], [libchafa], [chafa_canvas_new])], [:])])

OPTIONAL_LIBRARY([opencl], [OpenCL devices], [AS_CASE([$host_os],
    [darwin*], [found=yes CODECS_LIBS="$CODECS_LIBS -framework OpenCL"],
    [PKG_CHECK_MODULES([OPENCL], [OpenCL], [
        found=yes
        LOAD_AT_FIRST_NEED([OPENCL], [libOpenCL], [clGetPlatformIDs])], [:])])])
AM_CONDITIONAL([HAVE_OPENCL], [test "x$found" = xyes])

dnl mozjpeg stands in for libjpeg-turbo on some systems, and must be asked for libjpeg's defaults.
plain_cppflags=$CPPFLAGS
CPPFLAGS="$CODECS_CFLAGS $CPPFLAGS"
AC_CHECK_DECL([JINT_COMPRESS_PROFILE], [AC_DEFINE([HAVE_MOZJPEG])], [], [#include <stdio.h>
#include <jpeglib.h>])
CPPFLAGS=$plain_cppflags

dnl GNU libiconv renames its functions in its header, so only a program that includes it can tell.
AC_CACHE_CHECK([for iconv's library], [imfilt_cv_iconv], [
    plain_libs=$LIBS
    imfilt_cv_iconv=missing
    for library in "" -liconv; do
        LIBS="$library $plain_libs"
        AC_LINK_IFELSE([AC_LANG_PROGRAM([#include <iconv.h>], [iconv_close(iconv_open("", ""));])],
                       [imfilt_cv_iconv=$library; break])
    done
    LIBS=$plain_libs])
AS_IF([test "x$imfilt_cv_iconv" = xmissing], [AC_MSG_ERROR([iconv is missing])])
LIBS="$imfilt_cv_iconv $LIBS"

AC_ARG_WITH([isal],
            [AS_HELP_STRING([--without-isal], [use zlib for all deflate, which makes PNG and TIFF slower])],
            [], [with_isal=check])
AS_IF([test "x$with_isal" != xno],
      [PKG_CHECK_MODULES([ISAL], [libisal], [AC_DEFINE([HAVE_ISAL])],
                         [AS_IF([test "x$with_isal" = xyes], [AC_MSG_ERROR([ISA-L is missing])],
                                [AC_MSG_WARN([ISA-L is missing: PNG and deflate TIFF will be slower])])])])

dnl Without ISA-L, zlib also inflates and makes checksums, which nearly every run needs.
PKG_CHECK_MODULES([ZLIB], [zlib])
AS_IF([test -n "$ISAL_LIBS"], [LOAD_AT_FIRST_NEED([ZLIB], [libz], [zlibVersion])],
      [CODECS_CFLAGS="$CODECS_CFLAGS $ZLIB_CFLAGS" CODECS_LIBS="$CODECS_LIBS $ZLIB_LIBS"])

PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "x$have_cmocka" = xyes])

AC_ARG_ENABLE([assertions], [AS_HELP_STRING([--enable-assertions], [check the engine's contracts as it runs, for tests])])
AS_IF([test "x$enable_assertions" != xyes], [AC_DEFINE([NDEBUG])])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make warnings in the product's source errors])])
AS_IF([test "x$enable_werror" = xyes], [WERROR=-Werror])
AC_SUBST([WERROR])

AM_CONDITIONAL([X86_64], [test "x$host_cpu" = xx86_64])
AM_CONDITIONAL([NATIVE], [test "x$cross_compiling" != xyes])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
