"""Photos whose EXIF, IPTC and XMP disagree, or that hold a value in only one of them."""

from tests.xmp.kit import exiftool, picture

TAKEN = "-ExifIFD:DateTimeOriginal=1985:06:01 12:00:00"
ZONE = "-ExifIFD:OffsetTimeOriginal=+02:00"
PLACE = ["-GPS:GPSLatitude=48.1", "-GPS:GPSLatitudeRef=N"]
PLACE += ["-GPS:GPSLongitude=11.5", "-GPS:GPSLongitudeRef=E"]
XMP_PLACE = ["-XMP:GPSLatitude=40.7 N", "-XMP:GPSLongitude=74.0 W"]
LATER = "2023:02:03 04:05:06"


def faces(count):
    area = "Type=Face,Area={X=0.%d5,Y=0.5,W=0.1,H=0.1,Unit=normalized}"
    regions = ",".join(f"{{Name=P{n},{area % (n % 10)}}}" for n in range(count))
    return f"-RegionInfo={{AppliedToDimensions={{W=48,H=32,Unit=pixel}},RegionList=[{regions}]}}"


CRAFTED = {
    "scanned later": [TAKEN, f"-XMP-xmp:CreateDate={LATER}", "-XMP-tiff:ImageWidth=3000"],
    "dated again": [TAKEN, ZONE, f"-XMP-photoshop:DateCreated={LATER}"],
    "dated again in exif's namespace": [TAKEN, f"-XMP-exif:DateTimeOriginal={LATER}"],
    "gps time": [TAKEN, ZONE, f"-XMP-exif:GPSDateTime={LATER}Z", *XMP_PLACE],
    "only gps time": [f"-XMP-exif:GPSDateTime={LATER}Z"],
    "xmp date": [f"-XMP-exif:DateTimeOriginal={LATER}+05:00"],
    "xmp dates": [f"-XMP-photoshop:DateCreated={LATER}", "-XMP-xmp:CreateDate=2024:01:01 01:01:01"],
    "xmp date, exif place": [f"-XMP-photoshop:DateCreated={LATER}", *PLACE],
    "xmp date, saved": [f"-XMP-xmp:CreateDate={LATER}", "-IFD0:ModifyDate=2024:01:01 01:01:01"],
    "xmp date, exif digitized": [
        f"-XMP-photoshop:DateCreated={LATER}", "-ExifIFD:CreateDate=2024:01:01 01:01:01"
    ],
    "xmp date, iptc date": [
        f"-XMP-xmp:CreateDate={LATER}", "-IPTC:DateCreated=1999:09:09", "-TimeCreated=09:09:09Z"
    ],
    "year only": ["-XMP-photoshop:DateCreated=1975"],
    "two places": [TAKEN, *PLACE, *XMP_PLACE],
    "xmp place": [TAKEN, *XMP_PLACE, "-XMP:GPSAltitude=12", "-XMP:GPSAltitudeRef#=0"],
    "two lenses": ["-ExifIFD:LensModel=A 50mm", "-XMP-aux:Lens=B", "-XMP-exifEX:LensModel=B 85mm"],
    "xmp camera": [
        "-XMP-tiff:Make=Zorki", "-XMP-tiff:Model=4", "-XMP-aux:Lens=Jupiter-8",
        "-XMP-exif:FNumber=2", "-XMP-exif:ExposureTime=1/60", "-XMP-exif:ISO=400",
    ],
    "two cameras": ["-IFD0:Make=A", "-XMP-tiff:Make=B", "-EXIF:FNumber=2", "-XMP-exif:FNumber=8"],
    "two turns": ["-IFD0:Orientation#=6", "-XMP-tiff:Orientation#=3"],
    "xmp turn": ["-XMP-tiff:Orientation#=6"],
    "two captions": ["-IFD0:ImageDescription=camera", "-XMP-dc:Description=mine"],
    "iptc caption": ["-IFD0:ImageDescription=camera", "-IPTC:Caption-Abstract=mine"],
    "exif caption": ["-IFD0:ImageDescription=mine"],
    "user comment": ["-ExifIFD:UserComment=mine"],
    "comment and caption": ["-ExifIFD:UserComment=mine", "-IFD0:ImageDescription=camera"],
    "jpeg comment": ["-Comment=mine", "-IFD0:ImageDescription=camera"],
    "jpeg comment and iptc": ["-Comment=mine", "-IPTC:Caption-Abstract=other"],
    "windows": ["-XPTitle=title", "-XPComment=comment", "-XPAuthor=Ann"],
    "exif names": ["-IFD0:Artist=Ann", "-IFD0:Copyright=Ann 2020"],
    "exif stars": ["-IFD0:Rating=4"],
    "urgent": ["-IPTC:Urgency#=2"],
    "iptc texts": ["-IPTC:ObjectName=Dawn", "-IPTC:By-line=Ann", "-IPTC:City=Bern"],
    "two ratings": ["-IFD0:Rating=4", "-XMP-xmp:Rating=2"],
    "no stars": ["-XMP-xmp:Rating=0"],
    "rejected": ["-XMP-xmp:Rating=-1", "-XMP-xmp:Label=Red"],
    "flat keywords": ["-XMP-dc:Subject=sea"],
    "iptc keywords": ["-IPTC:Keywords=sea", "-XMP-dc:Subject=sea"],
    "tree": ["-XMP-lr:HierarchicalSubject=places|Paris", "-XMP-dc:Subject=Paris"],
    "tags list": ["-XMP-digiKam:TagsList=places/Paris", "-XMP-dc:Subject=Paris"],
    "nine faces": [faces(9)],
    "ten faces": [faces(10)],
    "long history": [f"-XMP-xmpMM:History={{Action=saved,Parameters={n}}}" for n in range(12)],
    "corrected in xmp": [
        TAKEN, f"-XMP-exif:DateTimeOriginal={LATER}", f"-XMP-photoshop:DateCreated={LATER}"
    ],
    "derived": ["-XMP-xmpMM:DerivedFrom={DocumentID=a,OriginalDocumentID=b}"],
}  # fmt: skip


def make_crafted(folder):
    commands = []
    for name, arguments in CRAFTED.items():
        commands += [*arguments, picture(folder / f"{name}.jpg"), "-execute"]
    exiftool(*commands[:-1], "-common_args", "-overwrite_original")
