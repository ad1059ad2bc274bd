// ChaCha20, with one block of 16 words for each invocation.
layout(local_size_x = 64) in;

uvec4 rotate(uvec4 value, uint bits) {
    return value << bits | value >> 32 - bits;
}

void quarter_rounds(inout uvec4 a, inout uvec4 b, inout uvec4 c, inout uvec4 d) {
    a += b; d = rotate(d ^ a, 16);
    c += d; b = rotate(b ^ c, 12);
    a += b; d = rotate(d ^ a, 8);
    c += d; b = rotate(b ^ c, 7);
}

void main() {
    uint block = gl_GlobalInvocationID.x;
    uvec4 start[4] = {
        uvec4(0x61707865, 0x3320646e, 0x79622d32, 0x6b206574), uvec4(words[0], words[1], words[2], words[3]),
        uvec4(words[4], words[5], words[6], words[7]), uvec4(block, words[8], words[9], words[10]),
    };
    uvec4 a = start[0], b = start[1], c = start[2], d = start[3];
    for (int twice = 0; twice < 10; twice++) {
        quarter_rounds(a, b, c, d);
        quarter_rounds(a, b.yzwx, c.zwxy, d.wxyz);
    }
    uvec4 stream[4] = {a + start[0], b + start[1], c + start[2], d + start[3]};
    for (uint word = 0; word < 16; word++) {
        word_results[block * 16 + word] = words[block * 16 + word] ^ stream[word / 4][word % 4];
    }
}
