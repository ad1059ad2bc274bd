// What every shader of the demo shares. The island lies in x and z from -1 to 1, with the sea at y = 0.

layout(constant_id = 0) const int PATCHES = 1;

const vec3 EYE = vec3(0.03, 0.54, 1.68);
const vec3 FORWARD = normalize(vec3(0.0, -0.21, -1.0));
const vec3 RIGHT = vec3(1, 0, 0);
const vec3 UP = cross(RIGHT, FORWARD);
const vec2 FOCAL = vec2(1.25, 2.5);
const vec3 SUN = normalize(vec3(-0.85, 0.2, -0.45));
const vec3 SUNLIGHT = vec3(4.2, 2.3, 1.1);

float lattice(ivec2 point) {
    uint bits = uint(point.x) * 0x9e3779b1u ^ uint(point.y) * 0x85ebca77u;
    bits = (bits ^ bits >> 15) * 0x2c1b3c6du;
    return float((bits ^ bits >> 13) & 0xffffu) / 65535;
}

float noise(vec2 point) {
    ivec2 cell = ivec2(floor(point));
    vec2 weight = smoothstep(0, 1, fract(point));
    return mix(mix(lattice(cell), lattice(cell + ivec2(1, 0)), weight.x),
               mix(lattice(cell + ivec2(0, 1)), lattice(cell + 1), weight.x), weight.y);
}

float fractal(vec2 point, int octaves) {
    float sum = 0, weight = 0.5;
    for (int octave = 0; octave < octaves; octave++, weight *= 0.5) {
        sum += weight * noise(point);
        point = mat2(1.6, 1.2, -1.2, 1.6) * point + 7;
    }
    return sum;
}

vec3 sky(vec3 direction) {
    float height = max(direction.y, 0), sunward = max(dot(direction, SUN), 0);
    vec3 horizon = mix(vec3(0.42, 0.24, 0.3), vec3(1.9, 0.75, 0.22), sunward * sunward);
    return mix(vec3(0.02, 0.05, 0.15), horizon, exp(-11 * height)) + SUNLIGHT * 0.2 * pow(sunward, 16);
}

vec4 develop(vec3 light) {
    return vec4(1 - exp(-1.4 * light), 1);
}
