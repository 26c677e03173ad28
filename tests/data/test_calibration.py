import cv2
import numpy as np
import pytest

from partlift.data import calibration
from partlift.errors import InputError
from partlift.geometry.camera import Camera
from tests.data.samples import save

CAMERA = Camera(500.0, 510.0, 322.0, 236.0, (-0.2, 0.05, 0.001, -0.002, 1e-05), (640, 480))
ROS = """image_width: 640
image_height: 480
camera_name: narrow
camera_matrix:
  rows: 3
  cols: 3
  data: [500., 0, 322,
         0, 510, 236, 0, 0, 1]
distortion_model: plumb_bob
distortion_coefficients: {rows: 1, cols: 5, data: [-0.2, 0.05, 0.001, -0.002, 1e-05]}
projection_matrix: {rows: 3, cols: 4, data: [400, 0, 300, 0, 0, 400, 200, 0, 0, 0, 1, 0]}
"""
ECHO = """header: {frame_id: camera}
height: 480
width: 640
distortion_model: "plumb_bob"
D: [-0.2, 0.05, 0.001, -0.002, 1e-05]
K: [500.0, 0.0, 322.0, 0.0, 510.0, 236.0, 0.0, 0.0, 1.0]
roi: {height: 0, width: 0}
---
"""


@pytest.mark.parametrize(
    "given", ["500,510,322,236", "500 510  322, 236", [500, 510, 322, 236], CAMERA.matrix]
)
def test_numbers(given):
    assert calibration.load(given) == Camera(500, 510, 322, 236)


@pytest.mark.parametrize("suffix", ["yml", "xml", "json"])
def test_files_that_opencv_writes(tmp_path, suffix):
    file = cv2.FileStorage(str(tmp_path / f"c.{suffix}"), cv2.FILE_STORAGE_WRITE)
    file.write("image_width", 640)
    file.write("image_height", 480)
    file.write("camera_matrix", CAMERA.matrix)
    file.write("distortion_coefficients", np.array([CAMERA.distortion]).T)
    file.write("extrinsic_parameters", np.ones((20, 6)))
    file.release()
    assert calibration.load(tmp_path / f"c.{suffix}") == CAMERA


@pytest.mark.parametrize(
    "text", [ROS, ECHO, "%YAML:1.0\n---\n" + ROS.replace("matrix:\n", "matrix: !!opencv-matrix\n")]
)
def test_ros_files(tmp_path, text):
    assert calibration.load(str(save(tmp_path / "c.yaml", text))) == CAMERA


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ROS.replace("plumb_bob", "equidistant"), '"equidistant" is not supported'),
        (ROS + "fisheye_model: 1", '"fisheye" is not supported'),
        ("K: [500, 0, 322, 0, 510, 236, 0, 0, 1]\nD: [0.1, 0.1, 0.1, 0.1]", "may be a fisheye"),
        (ROS.replace("500., 0,", "500., 20,"), "skew"),
        (ROS.replace(", 0.001, -0.002", ""), "3 distortion terms"),
        (ROS.replace("distortion_coefficients", "lens"), "no distortion terms"),
        ("names: [a]\nnc: 1", "no camera_matrix"),
        ("", "Give FX,FY,CX,CY"),
    ],
)
def test_a_file_that_cannot_be_used_says_why(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        calibration.load(save(tmp_path / "c.yaml", text))


@pytest.mark.parametrize(
    "given", ["500,510,322", "0,0,320,240", "nan,1,1,1", "4.2,4.2,2000,1500", "gone.yaml", "a,b"]
)
def test_wrong_numbers(given):
    with pytest.raises(InputError, match="Give FX,FY,CX,CY"):
        calibration.load(given)


@pytest.mark.parametrize("camera", [CAMERA, Camera(500, 510, 322, 236)])
def test_a_calibration_for_another_size_is_an_error(camera):
    calibration.check(camera, 640, 480)
    for size in ((1280, 960), (320, 240), (480, 640), (1920, 1080)):
        with pytest.raises(InputError, match=f"a.jpg is {size[0]} x {size[1]}"):
            calibration.check(camera, *size, "a.jpg")


def test_a_crop_may_move_the_principal_point():
    calibration.check(calibration.load("500,500,320,100"), 640, 480)
    calibration.check(calibration.load("500,500,-20,100,640,480"), 640, 480)
