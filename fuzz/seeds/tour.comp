#version 460
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 12) in;
layout(constant_id = 0) const int TURNS = 3;
struct Item { vec3 place; mat2 turn; uint8_t tag; };
layout(binding = 0) buffer Data { uint count; Item items[]; };
layout(binding = 1) uniform Settings { vec4 settings[4]; };
layout(binding = 2) uniform sampler2D pictures[2];
layout(binding = 3, r32ui) uniform uimage2D target;
shared float partial[12];
const vec4 TABLE[4] = vec4[](vec4(1), vec4(2, 3, 4, 5), vec4(6), vec4(7));

float weigh(inout Item item, int mode) {
    switch (mode) {
        case 0: return length(item.place);
        case 1: item.turn = inverse(item.turn);
        default: item.tag += uint8_t(TABLE[mode].z);
    }
    return float(float16_t(item.turn[mode & 1].y) * 2.0hf);
}

void main() {
    uint i = gl_LocalInvocationIndex;
    float weights[TURNS + 1];
    Item item = items[i];
    for (int turn = 0; turn < TURNS; turn++) {
        if (settings[turn].x > item.place.y) continue;
        weights[turn] = weigh(item, turn + int(i));
    }
    partial[i] = subgroupInclusiveAdd(weights[count]);
    barrier();
    item.place = textureLod(pictures[count & 1], vec2(partial[11 - i], exp(item.place.x)), 0).zyx;
    items[atomicAdd(count, 1)] = item;
    imageAtomicMax(target, ivec2(i, int64_t(count) >> 3), items.length());
}
