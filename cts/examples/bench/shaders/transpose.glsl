// Transposes a square of 2,048 words a side, through workgroup memory.
layout(local_size_x = 32, local_size_y = 8) in;

const uint SIDE = 2048;
shared uint tile[32][33];

void main() {
    uvec2 own = gl_LocalInvocationID.xy, corner = gl_WorkGroupID.xy * 32;
    for (uint row = own.y; row < 32; row += 8) tile[row][own.x] = words[(corner.y + row) * SIDE + corner.x + own.x];
    barrier();
    for (uint row = own.y; row < 32; row += 8) word_results[(corner.x + row) * SIDE + corner.y + own.x] = tile[own.x][row];
}
