// Small, soft, blended sprites.
#ifdef VERTEX
layout(location = 0) out vec2 corner;
layout(location = 1) flat out vec3 tint;

void main() {
    vec4 spark = vectors[gl_InstanceIndex];
    corner = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 2 - 1;
    tint = vec3(1, spark.w, spark.w * spark.w);
    gl_Position = vec4(spark.xy * 2 - 1 + corner * vec2(0.009, 0.016) * (0.5 + spark.z), 0, 1);
}
#else
layout(location = 0) in vec2 corner;
layout(location = 1) flat in vec3 tint;
layout(location = 0) out vec4 color;

void main() {
    color = vec4(tint, max(1 - dot(corner, corner), 0));
}
#endif
