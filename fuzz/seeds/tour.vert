#version 460
layout(binding = 1) uniform Settings { mat4 transform; };
layout(location = 0) out Varyings { vec2 uv[2]; flat int layer; };
out float gl_ClipDistance[1];

void main() {
    vec2 corner = vec2(gl_VertexIndex << 1 & 2, gl_VertexIndex & 2);
    for (int i = 0; i < 2; i++) uv[i] = corner * (i + 1);
    layer = gl_InstanceIndex;
    gl_Position = vec4(corner * 2 - 1, 0, 1) + transform * vec4(corner, 0, 0);
    gl_ClipDistance[0] = 1.5 - corner.x;
}
