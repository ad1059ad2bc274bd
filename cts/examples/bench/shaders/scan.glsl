// Packs the odd words of each workgroup together, by a prefix sum within and then across subgroups.
layout(local_size_x = 128) in;
shared uint totals[128];

void main() {
    uint word = words[gl_GlobalInvocationID.x], is_odd = word & 1;
    uint place = subgroupExclusiveAdd(is_odd);
    if (gl_SubgroupInvocationID == gl_SubgroupSize - 1) totals[gl_SubgroupID] = place + is_odd;
    barrier();
    for (uint earlier = 0; earlier < gl_SubgroupID; earlier++) place += totals[earlier];
    if (is_odd != 0) word_results[gl_WorkGroupID.x * 128 + place] = word;
}
