#version 460
layout(binding = 0) buffer Data { uint count; };
layout(binding = 2) uniform sampler2D pictures[2];
layout(location = 0) in Varyings { vec2 uv[2]; flat int layer; };
layout(location = 0) out vec4 color;

void main() {
    if (gl_FragCoord.x > 6 && gl_FrontFacing) discard;
    color = texture(pictures[1], uv[layer]) + textureGatherOffset(pictures[0], fwidth(uv[0]), ivec2(1, -1), 2);
    color.xy += interpolateAtOffset(uv[1], color.zw) * float(atomicOr(count, 1));
    gl_FragDepth = smoothstep(0, 1, color[layer]);
}
