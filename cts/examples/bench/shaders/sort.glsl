// A bitonic sort of 512 keys in each workgroup's memory.
layout(local_size_x = 256) in;
shared uint keys[512];

void main() {
    uint thread = gl_LocalInvocationIndex, first = gl_WorkGroupID.x * 512 + thread;
    keys[thread] = words[first];
    keys[thread + 256] = words[first + 256];
    for (uint run = 2; run <= 512; run *= 2) {
        for (uint gap = run / 2; gap > 0; gap /= 2) {
            barrier();
            uint low = 2 * thread - (thread & gap - 1);
            uint a = keys[low], b = keys[low + gap];
            if (a > b == ((low & run) == 0)) {
                keys[low] = b;
                keys[low + gap] = a;
            }
        }
    }
    barrier();
    word_results[first] = keys[thread];
    word_results[first + 256] = keys[thread + 256];
}
