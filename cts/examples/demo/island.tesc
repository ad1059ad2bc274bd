layout(vertices = 4) out;
layout(location = 0) in vec2 corners[];
layout(location = 0) out vec2 kept[];

// Finer near the eye. It depends on the edge alone, so neighbouring patches agree.
float level(int from, int to) {
    vec2 middle = (corners[from] + corners[to]) / 2;
    return 32 / distance(EYE, vec3(middle.x, 0, middle.y));
}

void main() {
    kept[gl_InvocationID] = corners[gl_InvocationID];
    if (gl_InvocationID == 0) {
        gl_TessLevelOuter = float[](level(0, 2), level(0, 1), level(1, 3), level(2, 3));
        gl_TessLevelInner = float[](level(0, 3), level(0, 3));
    }
}
