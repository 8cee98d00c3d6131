# A model for using imfilt from GNU make: `make -j4`, or `make cookbook`, with OUT=folder or IMFILT=path if need be.
IMFILT ?= imfilt
OUT ?= out

.PHONY: web cookbook

# Part 1, to copy: one script for a whole folder. The + shares make's job slots with imfilt's threads, and
# --depfile tells make about the kernels that the script reads. imfilt creates missing folders, and never leaves
# a partial output for make to mistake for a finished one.
web: $(patsubst photos/%,$(OUT)/web/%,$(wildcard photos/*.jpg))

$(OUT)/web/%.jpg: photos/%.jpg web.pipe
	+$(IMFILT) -f web.pipe --strip --depfile $@.d $< -o $@

-include $(wildcard $(OUT)/*.d $(OUT)/web/*.d)

# Part 2: the cookbooks' pictures. $(call picture,OUTPUT,INPUTS,VARIABLE) adds a rule that gives imfilt
# the arguments in that variable.
define picture
cookbook: $(OUT)/$1
$(OUT)/$1: $2 Makefile
	+$$(IMFILT) $$($3) --depfile $$@.d $2 -o $$@
endef

icon = 'thumbnail 160x160 fit=cover | unsharp 0.7 amount=0.6' --strip
contrast = 'unsharp 25 amount=0.6 | normalize tails=1%'
smooth = 'bilateral 3 40'
dusted = 'expr "abs(v - m) > 30 ? m : v" m=(median 3)'
shaken = 'kernel kernels/shake.txt flip=yes normalize=yes' -q 95
steady = 'deconvolve kernels/shake.txt iterations=20'
hidden = 'over (crop 132x132+270+100 | resize 11x area | resize 1200% nearest) at=+270+100'
relief = 'gray | kernel kernels/emboss.txt bias=50% | clip 0 100%'
edges = 'canny 1.5 | invert' -d 1
clean = 'gray | divide (close 15 | gaussian 5) | threshold 72%' -d 1
ridges = 'gabor 9 angles=12 aspect=0.7 part=real dc=remove combine=mean | threshold -0.5' -d 1
shadow = 'pad 16 edge=clear | under (tint black | gaussian 4) at=+5+5 opacity=60%'
ink = 'threshold sauvola | invert | box 32 stride=16 edge=valid | normalize | resize 1600% nearest'
stack = 'project max | normalize | resize 300% bicubic' -d 8
spots = 'deconvolve kernels/psf.tif iterations=30 | tophat ball:4x4x2 | project max | normalize tails=0.1% \
    | resize 300% bicubic' -d 8
nuclei = 'subtract (open 41) | median 3x3x3 | clip 0 700 | threshold otsu | project mean | normalize \
    | resize 300% nearest' -d 8
letter = 'crop 12x20+229+26'
well = 'normalize' -d 8
flat = 'divide (load flat.tif | divide (project mean axis=xy)) | normalize' -d 8
objects = 'divide flat.tif | gaussian 1 | threshold otsu | fill | split 5 | label min=30 | colormap labels'
composite = 'normalize tails=0.1% | channel 0,1,0'
foci = 'channel 1 | subtract (gaussian 3) | levels 0 30'
matches = 'stencil $(OUT)/letter.png map="(v-k)^2" reduce=mean zeros=keep | levels 3000 0 | colormap magma'
slope = 'sobel | expr "atan(v / 8 / 30) * 180 / pi" | levels 0 45 | colormap viridis'
changes = 'subtract (median 5) | abs | gray | levels 0 40 | colormap black,red,yellow'
sticker = 'key white fuzz=40% connected=yes | under (dilate disk:6 | tint black)'
warm = 'contrast 4 | saturate 125% | tint ff9040 10%'
page = 'divide (close 15 | gaussian 5) | deskew | threshold 72% | trim' -d 1
lines = 'invert | skeleton'
smeared = 'project mean axis=t'
steadied = 'align edge=clamp | project mean axis=t'
marked = 'over logo.png size=15%x at=southeast+16+16 opacity=70%' -q keep
head = 'page 16 | resize 400% nearest' --quiet
smooth-head = 'gaussian 3mm | page 16 | resize 400% nearest' --quiet
frame = 'levels 3% 25% | resize 200% nearest' -d 8
sky = --stack 'align edge=clamp | project median | levels 3% 25% | resize 200% nearest' -d 8
denoised = 'nlmeans 25 | clahe'

$(foreach name,icon contrast smooth warm shaken hidden relief marked,$(eval $(call picture,$(name).jpg,photo.jpg,$(name))))
$(foreach name,clean ink,$(eval $(call picture,$(name).png,scan.png,$(name))))
$(foreach name,stack spots nuclei,$(eval $(call picture,$(name).png,cells.tif,$(name))))
$(eval $(call picture,dusted.jpg,dusty.jpg,dusted))
$(eval $(call picture,steady.jpg,$(OUT)/shaken.jpg,steady))
$(eval $(call picture,edges.png,photo.jpg,edges))
$(eval $(call picture,ridges.png,print.png,ridges))
$(eval $(call picture,lines.png,$(OUT)/ridges.png,lines))
$(eval $(call picture,shadow.png,logo.png,shadow))
$(eval $(call picture,sticker.png,drawing.png,sticker))
$(eval $(call picture,page.png,crooked.jpg,page))
$(foreach name,smeared steadied,$(eval $(call picture,$(name).png,drift.tif,$(name))))
$(foreach name,well flat objects,$(eval $(call picture,$(name).png,well.tif,$(name))))
$(foreach name,composite foci,$(eval $(call picture,$(name).png,stains.tif,$(name))))
$(foreach name,head smooth-head,$(eval $(call picture,$(name).png,brain.nii.gz,$(name))))
$(eval $(call picture,frame.png,night/1.fits,frame))
$(eval $(call picture,sky.png,night/1.fits night/2.fits night/3.fits,sky))
$(eval $(call picture,letter.png,scan.png,letter))
$(eval $(call picture,matches.jpg,scan.png,matches))
$(OUT)/matches.jpg: $(OUT)/letter.png
$(eval $(call picture,slope.jpg,heights.tif,slope))
$(eval $(call picture,changes.jpg,photo.jpg,changes))
$(eval $(call picture,denoised.png,print.png,denoised))
