// Triangles that cross the target and are a tenth of a pixel wide, as grass, hair and CAD meshes have.
#ifdef VERTEX
layout(location = 0) out vec3 tint;

void main() {
    vec4 ends = 2 * vectors[gl_VertexIndex / 3] - 1;
    uint corner = gl_VertexIndex % 3;
    tint = ends.xyz / 2 + 0.5;
    gl_Position = vec4((corner == 0 ? ends.xy : ends.zw) + vec2(0, corner == 2 ? 0.0006 : 0), 0, 1);
}
#else
layout(location = 0) in vec3 tint;
layout(location = 0) out vec4 color;

void main() {
    color = vec4(tint, 1);
}
#endif
