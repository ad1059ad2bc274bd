// Spheres, each tessellated from one point at a level that follows its size.
#if defined(VERTEX)
layout(location = 0) out vec4 pebble;

void main() {
    pebble = vectors[gl_InstanceIndex];
}
#elif defined(TESSELLATION_CONTROL)
layout(vertices = 1) out;
layout(location = 0) in vec4 pebbles[];
layout(location = 0) patch out vec4 pebble;

void main() {
    pebble = pebbles[0];
    float level = 8 + 16 * pebbles[0].w;
    gl_TessLevelOuter = float[](level, level, level, level);
    gl_TessLevelInner = float[](level, level);
}
#elif defined(TESSELLATION_EVALUATION)
layout(quads) in;
layout(location = 0) patch in vec4 pebble;
layout(location = 0) out vec3 normal;

void main() {
    vec2 angles = gl_TessCoord.xy * vec2(6.2832, 3.1416);
    normal = vec3(cos(angles.x) * sin(angles.y), cos(angles.y), sin(angles.x) * sin(angles.y));
    vec3 centre = pebble.xyz * vec3(2, 2, 0.6) - vec3(1, 1, -0.2);
    gl_Position = vec4(centre + normal * vec3(0.045, 0.08, 0.05) * (0.4 + pebble.w), 1);
}
#else
layout(location = 0) in vec3 normal;
layout(location = 0) out vec4 color;

void main() {
    color = vec4(normalize(normal) / 2 + 0.5, 1);
}
#endif
