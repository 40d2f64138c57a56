"""Which files are images."""

IMAGE_SUFFIXES = {".bmp", ".btf", ".gif", ".jp2", ".jpeg", ".jpg", ".png", ".svs", ".tif", ".tiff", ".webp"}
# Makers' own formats. Several are TIFF files whose first page is only a label or a thumbnail.
SLIDE_SUFFIXES = {
    ".bif",
    ".czi",
    ".isyntax",
    ".lif",
    ".mrxs",
    ".nd2",
    ".ndpi",
    ".oir",
    ".scn",
    ".vsi",
    ".zvi",
}
