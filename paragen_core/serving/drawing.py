"""A picture of the regions that a paragraph was written from (Krause et al., figure 5)."""

from collections.abc import Sequence

from PIL import Image, ImageDraw


def with_boxes(image: Image.Image, boxes: Sequence[Sequence[float]]) -> Image.Image:
    picture = image.copy()
    pen, (width, height) = ImageDraw.Draw(picture), picture.size
    for number, (left, top, right, bottom) in enumerate(boxes):
        corners = left * (width - 1), top * (height - 1), right * (width - 1), bottom * (height - 1)
        colour = f"hsv({number * 137 % 360},90%,100%)"
        pen.rectangle(corners, outline=colour, width=max(2, min(width, height) // 120))
    return picture
