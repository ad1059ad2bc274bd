// Walks a binary tree with a private stack, as a ray walks a hierarchy of boxes. Neighbours take similar paths.
layout(local_size_x = 64) in;

const uint FIRST_LEAF = 4096;

void main() {
    uint id = gl_GlobalInvocationID.x, stack[16], depth = 0, node = 1, leaves = 0;
    uint bound = 0x80000000u + (words[id / 4] >> 2);
    while (true) {
        if (node < FIRST_LEAF) {
            bool left = words[2 * node] < bound, right = words[2 * node + 1] < bound;
            if (left && right) stack[depth++] = 2 * node + 1;
            if (left || right) {
                node = 2 * node + uint(!left);
                continue;
            }
        } else {
            leaves += node;
        }
        if (depth == 0) break;
        node = stack[--depth];
    }
    word_results[id] = leaves;
}
