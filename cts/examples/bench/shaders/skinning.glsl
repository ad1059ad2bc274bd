// Tubes of 256 by 256 vertices, each moved by four of 64 bones. As meshlets, they are cut into 8 by 8 vertices.
#if defined(TASK_EXT) || defined(MESH_EXT)
#extension GL_EXT_mesh_shader : require
#endif

mat4 bone(uint tube, uint index) {
    uint first = (tube * 64 + index) * 4;
    return mat4(1) + 0.06 * (mat4(vectors[first], vectors[first + 1], vectors[first + 2], vectors[first + 3]) - 0.5);
}

vec4 skin(uint tube, uvec2 vertex, out vec3 normal) {
    vec2 place = vec2(vertex) / 255;
    float along = place.y * 60, t = fract(along), s = 1 - t;
    vec4 weights = vec4(s * s * s, 4 - 3 * t * t * (2 - t), 4 - 3 * s * s * (2 - s), t * t * t) / 6;
    mat4 skin = mat4(0);
    for (uint joint = 0; joint < 4; joint++) skin += weights[joint] * bone(tube, uint(along) + joint);
    vec3 outward = vec3(cos(place.x * 6.2832), 0, sin(place.x * 6.2832));
    vec4 position = skin * vec4(outward * 0.2 + vec3(0, place.y * 1.8 - 0.9, 0), 1);
    normal = mat3(skin) * outward;
    return vec4(position.x + 0.5 * tube - 0.75, position.y, position.z + 0.5, 1);
}

#if defined(VERTEX)
layout(location = 0) out vec3 normal;

void main() {
    gl_Position = skin(gl_InstanceIndex, uvec2(gl_VertexIndex % 256, gl_VertexIndex / 256), normal);
}
#elif defined(TASK_EXT)
layout(local_size_x = 1) in;
taskPayloadSharedEXT uvec2 row_and_tube;

void main() {
    row_and_tube = gl_WorkGroupID.xy;
    EmitMeshTasksEXT(37, 1, 1);
}
#elif defined(MESH_EXT)
layout(local_size_x = 64) in;
layout(triangles, max_vertices = 64, max_primitives = 98) out;
taskPayloadSharedEXT uvec2 row_and_tube;
layout(location = 0) out vec3 normals[];

void main() {
    uint own = gl_LocalInvocationIndex;
    uvec2 vertex = min(7 * uvec2(gl_WorkGroupID.x, row_and_tube.x) + uvec2(own % 8, own / 8), 255);
    vec3 normal;
    SetMeshOutputsEXT(64, 98);
    gl_MeshVerticesEXT[own].gl_Position = skin(row_and_tube.y, vertex, normal);
    normals[own] = normal;
    for (uint triangle = own; triangle < 98; triangle += 64) {
        uint cell = triangle / 2;
        gl_PrimitiveTriangleIndicesEXT[triangle] = cell / 7 * 8 + cell % 7 + (triangle % 2 == 0 ? uvec3(0, 1, 8) : uvec3(8, 1, 9));
    }
}
#else
layout(location = 0) in vec3 normal;
layout(location = 0) out vec4 color;

void main() {
    color = vec4(vec3(0.9, 0.6, 0.4) * max(dot(normalize(normal), vec3(0.6, 0, -0.8)), 0.1), 1);
}
#endif
