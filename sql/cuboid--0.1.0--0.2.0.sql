\echo Use "ALTER EXTENSION cuboid UPDATE" to load this file. \quit
