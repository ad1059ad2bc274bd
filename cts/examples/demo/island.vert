layout(location = 0) out vec2 corner;

void main() {
    int index = gl_VertexIndex / 4;
    ivec2 cell = ivec2(index % PATCHES, index / PATCHES) + ivec2(gl_VertexIndex & 1, gl_VertexIndex >> 1 & 1);
    corner = vec2(cell) * 2 / PATCHES - 1;
}
