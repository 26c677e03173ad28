"""What partlift refuses to read. Each limit is above real use; docs/formats.md lists them."""

PHOTO_PIXELS = 120_000_000  # Above a 108-megapixel phone, and decodable in under 2 GB.
LABEL_FILE_BYTES = 500_000_000  # COCO's own training keypoints take 240 MB.
SETTINGS_FILE_BYTES = 250_000  # YAML and calibration files, whose parser is slow.
JSON_CONTAINERS = 10_000_000  # Lists and objects, which take 20 times their size in the file.
NESTING = 64
LANDMARKS = 1000  # A dense face mesh has 478.
LOOSE_PAIRS = 2_000_000  # Ungrouped points times ungrouped boxes in one photo.
CATEGORIES = 10_000
COORDINATE = 1e7  # Pixels. Further out, a number is damage, not a point outside the frame.
MATCHES = 100_000  # Between two photos. A dense matcher's are sampled down to a few thousand.
MATCHES_FILE_BYTES = 20_000_000
