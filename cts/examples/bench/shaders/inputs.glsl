// What every workload may use: random words, random floats from 0 to 1, a result, and a texture of random texels.
#extension GL_KHR_shader_subgroup_arithmetic : require

layout(binding = 0) readonly buffer Words { uint words[]; };
layout(binding = 1) readonly buffer Floats { float floats[]; };
layout(binding = 1) readonly buffer Vectors { vec4 vectors[]; };
layout(binding = 2) writeonly buffer WordResults { uint word_results[]; };
layout(binding = 2) writeonly buffer FloatResults { float float_results[]; };
layout(binding = 2) writeonly buffer VectorResults { vec4 vector_results[]; };
layout(binding = 3) uniform sampler2D picture;

