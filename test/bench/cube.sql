-- Defines the benchmark's cube with the further options :options, such as {"budget": "all"}.

\ir definition.sql
SELECT cube_create('ssb', :'definition',
                   jsonb_build_object('groups', :'groups'::jsonb) || :'options');
