layout(binding = 0) uniform sampler2D map;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

vec3 clouds(vec3 direction) {
    float cover = smoothstep(0.45, 0.8, fractal(direction.xz / (direction.y + 0.06) * 1.1, 5));
    vec3 lit = sky(normalize(vec3(direction.x, 0.02, direction.z)));
    return mix(sky(direction), lit, 0.75 * cover);
}

vec3 sea(vec3 direction) {
    float travel = -EYE.y / direction.y;
    vec2 point = (EYE + direction * travel).xz;
    vec2 ripple = vec2(fractal(point * vec2(14, 30), 3), fractal(point * vec2(14, 30) + 40, 3)) - 0.44;
    vec3 normal = normalize(vec3(ripple.x, 2.2 + 0.6 * travel, ripple.y));
    vec3 mirrored = reflect(direction, normal);
    float fresnel = 0.04 + 0.96 * pow(1 - max(dot(normal, -direction), 0), 4);
    float shallows = exp(45 * min(textureLod(map, point / 2 + 0.5, 0).x, 0));
    vec3 water = mix(vec3(0.004, 0.016, 0.034), vec3(0.025, 0.13, 0.13), shallows);
    return mix(water, sky(mirrored), fresnel);
}

void main() {
    vec2 screen = (uv * 2 - 1) / FOCAL;
    vec3 direction = normalize(FORWARD + screen.x * RIGHT - screen.y * UP);
    color = develop(direction.y < -1e-4 ? sea(direction) : clouds(direction));
}
