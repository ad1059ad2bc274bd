//! Random scenes, and a search through all their triangles in doubles.

use super::*;
use fastrand::Rng;

type Vector = [f64; 3];

fn minus(a: Vector, b: Vector) -> Vector {
    [0, 1, 2].map(|axis| a[axis] - b[axis])
}

fn dot(a: Vector, b: Vector) -> f64 {
    (0..3).map(|axis| a[axis] * b[axis]).sum()
}

fn cross(a: Vector, b: Vector) -> Vector {
    [0, 1, 2].map(|axis| a[(axis + 1) % 3] * b[(axis + 2) % 3] - a[(axis + 2) % 3] * b[(axis + 1) % 3])
}

/// Instances of one mesh, whose first half is an opaque geometry and whose second half is not.
pub struct RandomScene {
    pub triangles: Vec<Triangle>,
    transforms: Vec<[[f32; 4]; 3]>,
    pub rays: Vec<Ray>,
}

impl RandomScene {
    pub fn new(seed: u64, triangles: usize, instances: usize) -> RandomScene {
        let mut random = Rng::with_seed(seed);
        let mut within = |size: f32| [(); 3].map(|()| size * (2.0 * random.f32() - 1.0));
        let triangle = |index| {
            let center = within(1.0);
            [(); 3].map(|()| {
                let offset = within(if index % 50 == 0 { 1.0 } else { 0.12 });
                [0, 1, 2].map(|axis| center[axis] + offset[axis])
            })
        };
        let triangles = (0..triangles).map(triangle).collect();
        // A large diagonal keeps each map from mirroring or collapsing.
        let transform = |_| {
            std::array::from_fn(|row| {
                let [x, y, z] = within(0.3);
                let mut elements = [x, y, z, within(2.0)[0]];
                elements[row] += 1.0;
                elements
            })
        };
        let transforms = (0..instances).map(transform).collect();
        let rays = (0..500).map(|_| Ray { t_min: 0.1, t_max: 4.0, ..Ray::new(within(2.5), within(1.0)) }).collect();
        RandomScene { triangles, transforms, rays }
    }

    pub fn geometries(&self, gpu: &Gpu) -> [Geometry; 2] {
        let (opaque, transparent) = self.triangles.split_at(self.triangles.len() / 2);
        [gpu.triangles(opaque), gpu.triangles(transparent).transparent()]
    }

    pub fn place(&self, gpu: &Gpu, mesh: &Structure) -> Structure {
        gpu.scene(&Vec::from_iter(self.transforms.iter().map(|&rows| Placement { rows, ..mesh.placed(1.0, [0.0; 3]) })))
    }

    pub fn build(&self, gpu: &Gpu) -> Structure {
        self.place(gpu, &gpu.structure(&self.geometries(gpu)))
    }

    /// Every hit of a ray, the nearest first.
    pub fn search(&self, ray: &Ray) -> Vec<Found> {
        let [origin, direction] = [ray.origin, ray.direction].map(|vector| vector.map(f64::from));
        let half = self.triangles.len() / 2;
        let mut hits = Vec::new();
        for (instance, rows) in self.transforms.iter().enumerate() {
            let place = |[x, y, z]: [f32; 3]| {
                rows.map(|row| (0..4).map(|it| f64::from(row[it]) * f64::from([x, y, z, 1.0][it])).sum())
            };
            for (index, triangle) in self.triangles.iter().enumerate() {
                let [a, b, c] = triangle.map(place);
                let [first, second, to_origin] = [minus(b, a), minus(c, a), minus(origin, a)];
                let facing = -dot(direction, cross(first, second));
                let u = dot(to_origin, cross(direction, second)) / facing;
                let v = dot(direction, cross(to_origin, first)) / facing;
                let t = (dot(second, cross(to_origin, first)) / facing) as f32;
                if u > 0.0 && v > 0.0 && u + v < 1.0 && ray.t_min < t && t < ray.t_max {
                    hits.push(Found {
                        t,
                        instance: instance as u32,
                        geometry: (index >= half).into(),
                        primitive: if index < half { index } else { index - half } as u32,
                        barycentrics: [u as f32, v as f32],
                        is_front: (facing > 0.0).into(),
                        candidates: 0,
                    });
                }
            }
        }
        hits.sort_by(|a, b| a.t.total_cmp(&b.t));
        hits
    }

    /// Each ray must have found its nearest hit of those that count.
    #[track_caller]
    pub fn check(&self, found: &[Found], counts: impl Fn(&Found) -> bool) {
        let mut hits = 0;
        for (ray, found) in self.rays.iter().zip(found) {
            let Some(expected) = self.search(ray).into_iter().find(&counts) else {
                assert_eq!(found.t, -1.0, "{ray:?} has found {found:?}");
                continue;
            };
            let labels = |it: &Found| [it.instance, it.geometry, it.primitive, it.is_front];
            let numbers = |it: &Found| [it.t, it.barycentrics[0], it.barycentrics[1]];
            let is_near = numbers(found).iter().zip(numbers(&expected)).all(|(a, b)| (a - b).abs() < 2e-3);
            assert!(labels(found) == labels(&expected) && is_near, "{ray:?} has found {found:?}, not {expected:?}");
            hits += 1;
        }
        assert!(hits > 0, "the scene tests nothing");
    }
}

/// The shaders of these tests look through every third primitive that is not opaque.
pub fn is_solid(hit: &Found) -> bool {
    hit.geometry == 0 || !hit.primitive.is_multiple_of(3)
}

pub const CONFIRM_SOLID: &str =
    "if (rayQueryGetIntersectionPrimitiveIndexEXT(q, false) % 3 != 0) rayQueryConfirmIntersectionEXT(q);";
