// A sparse matrix times a vector. Rows have 1 to 32 entries, in random columns.
layout(local_size_x = 64) in;

void main() {
    uint row = gl_GlobalInvocationID.x, first = row * 32, end = first + 1 + (words[row] >> 27);
    float sum = 0;
    for (uint entry = first; entry < end; entry++) sum += floats[entry] * floats[words[entry] & 0x1ffff];
    float_results[row] = sum;
}
