// Vertices anywhere on the target: a cloud as points, and a plot as lines.
#ifdef VERTEX
layout(location = 0) out vec3 tint;

void main() {
    vec4 vertex = vectors[gl_VertexIndex];
    tint = vec3(vertex.xy, 0.5);
    gl_Position = vec4(2 * vertex.xy - 1, 0, 1);
    gl_PointSize = 1;
}
#else
layout(location = 0) in vec3 tint;
layout(location = 0) out vec4 color;

void main() {
    color = vec4(tint, 1);
}
#endif
