// The rounds of SHA-256, with their schedule in a private array and random words for their constants.
layout(local_size_x = 64) in;

uint turn(uint x, uint bits) { return x >> bits | x << 32 - bits; }

void main() {
    uint id = gl_GlobalInvocationID.x, schedule[64], state[8];
    for (uint i = 0; i < 16; i++) schedule[i] = id * 2654435761u + i;
    for (uint i = 16; i < 64; i++) {
        uint far = schedule[i - 15], near = schedule[i - 2];
        schedule[i] = schedule[i - 16] + (turn(far, 7) ^ turn(far, 18) ^ far >> 3)
            + schedule[i - 7] + (turn(near, 17) ^ turn(near, 19) ^ near >> 10);
    }
    for (uint i = 0; i < 8; i++) state[i] = words[64 + i];
    for (uint i = 0; i < 64; i++) {
        uint a = state[0], e = state[4];
        uint choice = e & state[5] ^ ~e & state[6], majority = a & state[1] ^ a & state[2] ^ state[1] & state[2];
        uint sum = state[7] + (turn(e, 6) ^ turn(e, 11) ^ turn(e, 25)) + choice + words[i] + schedule[i];
        for (int word = 7; word > 0; word--) state[word] = state[word - 1];
        state[4] += sum;
        state[0] = sum + (turn(a, 2) ^ turn(a, 13) ^ turn(a, 22)) + majority;
    }
    for (uint i = 0; i < 8; i++) word_results[id * 8 + i] = state[i];
}
