// The median of 15 words, by an insertion sort in a private array.
layout(local_size_x = 64) in;

void main() {
    uint id = gl_GlobalInvocationID.x, sorted[15];
    for (int count = 0; count < 15; count++) {
        uint word = words[id + count * 64];
        int place = count;
        for (; place > 0 && sorted[place - 1] > word; place--) sorted[place] = sorted[place - 1];
        sorted[place] = word;
    }
    word_results[id] = sorted[7];
}
