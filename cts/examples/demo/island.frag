layout(binding = 0) uniform sampler2D map;
layout(location = 0) in vec3 position;
layout(location = 0) out vec4 color;

float sunshine() {
    float open = 1;
    for (float travel = 0.015; travel < 0.9; travel *= 1.25) {
        vec3 point = position + SUN * travel;
        open = min(open, 0.5 + 9 * (point.y - textureLod(map, point.xz / 2 + 0.5, 0).x) / travel);
    }
    return smoothstep(0, 1, open);
}

void main() {
    vec4 ground = textureLod(map, position.xz / 2 + 0.5, 0);
    vec3 normal = normalize(vec3(-ground.y, 1, -ground.z));
    float grain = fractal(position.xz * 70, 3);

    vec3 rock = mix(vec3(0.07, 0.06, 0.06), vec3(0.26, 0.13, 0.09), grain);
    float moss = smoothstep(0.13, 0.03, position.y + 0.08 * (grain - 0.5)) * smoothstep(0.72, 0.92, normal.y);
    vec3 albedo = mix(rock, vec3(0.07, 0.13, 0.035), moss);
    albedo = mix(albedo, vec3(0.5), smoothstep(0.004, 0, position.y) * grain);

    vec3 light = SUNLIGHT * max(dot(normal, SUN), 0) * sunshine() + vec3(0.2, 0.25, 0.42) * normal.y * normal.y;
    float heat = ground.w * (0.45 + grain);
    vec3 lava = vec3(3.2, 0.5, 0.05) * pow(vec3(heat), vec3(2.5, 5, 8));
    color = develop(albedo * light * (1 - 0.7 * ground.w) + lava);
}
