layout(quads, fractional_even_spacing) in;
layout(binding = 0) uniform sampler2D map;
layout(location = 0) in vec2 corners[];
layout(location = 0) out vec3 position;
out float gl_ClipDistance[1];

void main() {
    vec2 ground = mix(corners[0], corners[3], gl_TessCoord.xy);
    position = vec3(ground.x, textureLod(map, ground / 2 + 0.5, 0).x, ground.y);
    vec3 offset = position - EYE;
    float depth = dot(offset, FORWARD);
    gl_Position = vec4(FOCAL * vec2(dot(offset, RIGHT), -dot(offset, UP)), depth - 0.1, depth);
    gl_ClipDistance[0] = position.y;
}
