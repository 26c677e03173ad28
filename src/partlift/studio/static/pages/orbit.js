// A glTF object that orbits.

import { h } from "../dom.js";
import * as three from "../vendor/three.min.js";

const FIELD_OF_VIEW_DEG = 30;

function dispose(object) {
  object?.traverse((part) => {
    part.geometry?.dispose();
    part.material?.map?.dispose();
    part.material?.dispose();
  });
}

/** Throws where the browser has no WebGL. Draws only on a change, so that an idle page costs nothing. */
export function orbitView() {
  const renderer = new three.WebGLRenderer({ antialias: true, alpha: true });
  const element = h("div", { class: "orbit" }, renderer.domElement);
  const camera = new three.PerspectiveCamera(FIELD_OF_VIEW_DEG);
  const scene = new three.Scene().add(new three.AmbientLight(0xffffff, 2.4), camera);
  const controls = new three.OrbitControls(camera, renderer.domElement);
  const draw = () => renderer.render(scene, camera);
  let object, floor, wanted;
  camera.add(new three.DirectionalLight(0xffffff, 0.8));
  controls.addEventListener("change", draw);

  new ResizeObserver(() => {
    if (!element.clientHeight) return;
    renderer.setPixelRatio(devicePixelRatio);
    renderer.setSize(element.clientWidth, element.clientHeight);
    camera.aspect = element.clientWidth / element.clientHeight;
    camera.zoom = Math.min(camera.aspect, 1);
    camera.updateProjectionMatrix();
    draw();
  }).observe(element);

  /** Show the object at `address`, at first from the photo's own viewpoint. */
  async function show(address, { azimuth, elevation }) {
    wanted = address;
    delete element.dataset.shown;
    const loaded = (await new three.GLTFLoader().loadAsync(address)).scene.getObjectByProperty(
      "isMesh",
      true,
    );
    if (wanted !== address) return dispose(loaded);
    for (const old of [object, floor]) dispose(old?.removeFromParent());
    // The file has the object as it stood before the camera. Here it is upright: left x, top y, front z.
    loaded.removeFromParent().position.set(0, 0, 0);
    loaded.quaternion.set(-0.5, -0.5, -0.5, 0.5);
    const box = new three.Box3().setFromObject(loaded);
    const { center, radius } = box.getBoundingSphere(new three.Sphere());
    object = loaded;
    floor = new three.GridHelper(3 * radius, 12, 0x2b303b, 0x20242d);
    floor.position.set(center.x, box.min.y - 0.02 * radius, center.z);
    scene.add(object, floor);
    const [turn, rise] = [azimuth, elevation].map((degrees) => (degrees * Math.PI) / 180);
    camera.position.setFromSphericalCoords(4.2 * radius, Math.PI / 2 - rise, turn).add(center);
    Object.assign(camera, { near: radius / 20, far: radius * 50 });
    Object.assign(controls, { minDistance: 1.2 * radius, maxDistance: 20 * radius });
    camera.updateProjectionMatrix();
    controls.target.copy(center);
    controls.update();
    draw();
    element.dataset.shown = address;
  }

  return { element, show };
}
