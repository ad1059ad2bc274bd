// Tubes of 256 by 256 vertices, each moved by four of 64 bones.
#ifdef VERTEX
layout(location = 0) out vec3 normal;

mat4 bone(uint index) {
    uint first = (gl_InstanceIndex * 64 + index) * 4;
    return mat4(1) + 0.06 * (mat4(vectors[first], vectors[first + 1], vectors[first + 2], vectors[first + 3]) - 0.5);
}

void main() {
    vec2 place = vec2(gl_VertexIndex % 256, gl_VertexIndex / 256) / 255;
    float along = place.y * 60, t = fract(along), s = 1 - t;
    vec4 weights = vec4(s * s * s, 4 - 3 * t * t * (2 - t), 4 - 3 * s * s * (2 - s), t * t * t) / 6;
    mat4 skin = mat4(0);
    for (uint joint = 0; joint < 4; joint++) skin += weights[joint] * bone(uint(along) + joint);
    vec3 outward = vec3(cos(place.x * 6.2832), 0, sin(place.x * 6.2832));
    vec4 position = skin * vec4(outward * 0.2 + vec3(0, place.y * 1.8 - 0.9, 0), 1);
    normal = mat3(skin) * outward;
    gl_Position = vec4(position.x + 0.5 * gl_InstanceIndex - 0.75, position.y, position.z + 0.5, 1);
}
#else
layout(location = 0) in vec3 normal;
layout(location = 0) out vec4 color;

void main() {
    color = vec4(vec3(0.9, 0.6, 0.4) * max(dot(normalize(normal), vec3(0.6, 0, -0.8)), 0.1), 1);
}
#endif
