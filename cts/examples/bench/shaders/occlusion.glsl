// Screen-space ambient occlusion: twelve scattered taps, turned differently for neighbouring pixels.
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
    vec4 here = textureLod(picture, uv, 0);
    vec2 mirror = normalize(vec2(ivec2(gl_FragCoord.xy) & 3) - 1.5);
    float open = 0;
    for (int tap = 0; tap < 12; tap++) {
        float depth = textureLod(picture, uv + reflect(vectors[tap].xy - 0.5, mirror) * 0.03, 0).r;
        open += smoothstep(-0.5, 0.5, depth - here.r);
    }
    color = vec4(here.rgb * open / 12, 1);
}
